# Completion for nescd and nescd-client in bash. Commands and options come from --help.
_nescd() {
    local word=$2 previous=$3 choices help=("$1" --help)
    if [[ ${1##*/} == nescd-client ]]; then
        ((COMP_CWORD == 1)) || help=("$1" help "${COMP_WORDS[1]}")
    fi
    if [[ ${1##*/} == nescd-client && $COMP_CWORD == 1 ]]; then
        choices=$("${help[@]}" | sed -n 's/^  \([a-z]*\)  .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("${help[@]}" 2>/dev/null | sed -En 's/^ +(-., )?(--[a-z-]+).*/\2/p')
    else
        case $previous in
        --mirroring) choices='horizontal vertical' ;;
        --emit) choices='asm mlb nl marked' ;;
        explain) choices=$("$1" explain | cut -d ' ' -f 1) ;;
        *) return ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _nescd nescd nescd-client
