# Completion of steinlab for bash.
_steinlab() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
    case $before in
    describe) choices=$("$1" list 2>/dev/null | cut -d ' ' -f 1) ;;
    list | new-plugin) choices=$("$1" list 2>/dev/null | cut -d / -f 1 | uniq) ;;
    --distance) choices='cosine normalized_cosine correlation kl asymmetric_kl jsd entropy' ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$1" --help | grep -oE -- '--[a-z]+')
        elif ((COMP_CWORD == 1)); then
            choices=$("$1" --help | sed -n 's/^  steinlab \([a-z-]\+\).*/\1/p')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    if ((COMP_CWORD == 1)); then mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -X '!*.toml' -- "$word"; compgen -d -- "$word"); fi
    if ((COMP_CWORD == 1)); then compopt -o filenames 2>/dev/null; fi
    return 0
}
complete -o default -F _steinlab steinlab
