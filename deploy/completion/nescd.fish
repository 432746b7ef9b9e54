# Completion for nescd and nescd-client in fish. Commands and options come from --help.
function __nescd_options
    $argv 2>/dev/null | string replace -rf '^ +(?:-., )?(--[a-z-]+)(?: \S+)? *(.*)' '$1'\t'$2'
end

complete -c nescd -n 'string match -q -- "-*" (commandline -ct)' -a '(__nescd_options nescd --help)'
complete -c nescd-client -n __fish_use_subcommand -f \
    -a "(nescd-client --help | string replace -rf '^  ([a-z]+)  +(.*)' '\$1'\t'\$2')"
complete -c nescd-client -n 'string match -q -- "-*" (commandline -ct)' \
    -a '(__nescd_options nescd-client help (commandline -opc)[2])'
complete -c nescd-client -n '__fish_seen_subcommand_from explain' -f \
    -a '(nescd-client explain | string replace "  " \t)'
