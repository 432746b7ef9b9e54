#compdef nescd nescd-client
# Completion in zsh. Commands and options come from --help.
local -a choices help=($words[1] --help)
[[ $service == nescd-client ]] && ((CURRENT > 2)) && help=($words[1] help $words[2])

if [[ $service == nescd-client ]] && ((CURRENT == 2)); then
    choices=(${(f)"$($help | sed -En 's/^  ([a-z]+)  +/\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($help 2>/dev/null | sed -En 's/^ +(-., )?(--[a-z-]+)( [^ ]+)? */\2:/p')"})
    _describe option choices
elif [[ $words[2] == explain ]]; then
    choices=(${(f)"$($words[1] explain | sed 's/  /:/')"})
    _describe code choices
else
    _files
fi
