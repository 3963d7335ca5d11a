# Bash completion for stochsim. The names come from the program's own help.
_stochsim() {
    local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]} job= names=
    [[ $command == sweep || $command == sensitivity || $command == upsets ]] && ((COMP_CWORD > 2)) && job=${COMP_WORDS[2]}
    local first_words='s/^  \([a-z][a-z0-9_-]*\)  *[^ ].*/\1/p'
    if ((COMP_CWORD == 1)); then
        names=$("$program" --help | sed -n "/^Example/q; $first_words")
    elif [[ $word == -* ]]; then
        names=$("$program" "$command" $job --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    else
        case $before in
        sweep | sensitivity | upsets) names='segment filter eval' ;;
        filter) names='edges median contrast gamma' ;;
        eval | trace | show | export | cost) names=$("$program" list elements | sed -n "$first_words"; "$program" list circuits | sed -n "$first_words") ;;
        --source) names=$("$program" list sources | sed -n "$first_words") ;;
        --circuit) names='fsm xor binary kde kde-binary' ;;
        --*) names=$("$program" --choices "$before") ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$names" -- "$word")
}
complete -o default -F _stochsim stochsim
