# shellcheck shell=bash
# Completion of texcost for bash, with bash-completion.

_texcost_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_texcost() {
    # shellcheck disable=SC2034 # _init_completion fills all four
    local cur prev words cword index options extensions=
    _init_completion || return

    if ((cword == 1)); then
        _texcost_words "run stats init report selfcheck capture --help --version"
        return
    fi
    for ((index = 2; index < cword; index++)); do
        if [[ ${words[1]} == capture && ${words[index]} == -- ]]; then
            _command_offset $((index + 1))
            return
        fi
    done

    case ${words[1]} in
    run)
        extensions=lua
        options="--set --variants --cache --counters --all-sites --seed --dry-run --arch --device
            --timeout --shard --resume --out --save-buffers --json"
        ;;
    stats) extensions='@(cu|ptx)' options="-I -D --kernel --arch --json" ;;
    init) extensions=cu options="-I -D --kernel" ;;
    report) extensions=json options="--html --csv --json" ;;
    selfcheck) options="--counters --device --json" ;;
    capture) options="--out --kernel --skip --source -I -D --max-size" ;;
    *) return ;;
    esac

    case $prev in
    --cache) _texcost_words "warm cold" ;;
    --variants) _texcost_words "texture dummy gmem cached" ;;
    --arch) _texcost_words "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120" ;;
    --out | -I) _filedir -d ;;
    --json | --html | --csv) _filedir "${prev#--}" ;;
    --source) _filedir cu ;;
    --set | --seed | --device | --timeout | --shard | --kernel | --skip | --max-size | -D) ;;
    *)
        if [[ $cur == -* || -z $extensions ]]; then
            _texcost_words "$options --help"
        else
            _filedir "$extensions"
        fi
        ;;
    esac
}

complete -F _texcost texcost
