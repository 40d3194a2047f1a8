# shellcheck shell=bash
# Bash completion for Skerry's commands. The build appends _skerry_words, from the commands' tables:
#
#   [scontrol show]     the words that may follow those; one in capitals stands for names, such as IDS for jobs
#   [squeue --]         the options; [squeue --states] and [squeue -t] have the name and the value of one
#   [squeue @fields]    other lists
#
# Names come from the running system, so they are only ever compared and quoted, never expanded.

declare -gA _skerry_words

# Gives up soon, so that an outage does not hang the shell.
_skerry_ask() {
    timeout 2 skerry "$@" 2>/dev/null
}

# _skerry_values NAME [VALUE]: prints what the option or key NAME may be set to, a line each.
_skerry_values() {
    local name=${1-} value=${2-} list='' own=() from=(${cluster:+-M "$cluster"})
    value=${value//[][]/}
    case $value in
    FIELDS) list=${_skerry_words[$command @fields]-} ;;
    STATES) list=${_skerry_words[$command @states]-${_skerry_words[@states]}} ;;
    HOSTS | NODES) _skerry_ask sinfo "${from[@]}" -hN -o %N ;;
    IDS | JOB*) _skerry_ask squeue "${from[@]}" -h --me -o %F ;;
    CLUSTER) _skerry_values cluster ;;
    ENTITY) list=${_skerry_words[@entities]} ;;
    FILE\|FD) ;;
    *\|*) list=${value//|/ } ;;
    *)
        case ${name,,} in
        partition*) _skerry_ask sinfo "${from[@]}" -h -o %R ;;
        reservation*) _skerry_ask sinfo "${from[@]}" -hT | cut -d' ' -f1 ;;
        account | accounts | defaultaccount | parent | project)
            # Those who manage accounts name any that they may see; others mean their own.
            [[ $command == sacctmgr || $command == sreport ]] || own=(user="${USER:-$(id -un)}")
            _skerry_ask sacctmgr -nP show associations "${own[@]}" format=account
            ;;
        qos | defaultqos) _skerry_ask sacctmgr -nP show qos format=name ;;
        cluster | clusters) _skerry_ask sacctmgr -nP show clusters format=cluster ;;
        user | users | userid) compgen -u ;;
        jobid) _skerry_values '' IDS ;;
        nodename) _skerry_values '' HOSTS ;;
        format) list=${fields-${_skerry_words[$command @fields]-}} ;;
        esac
        ;;
    esac
    [[ -z $list ]] || printf '%s\n' "${list// /$'\n'}"
}

# _skerry_offer BEFORE TYPED: offers the lines of standard input that begin as TYPED does, in any letter case.
# Readline replaces only what follows the last of COMP_WORDBREAKS.
_skerry_offer() {
    local name before=$1 typed=$2
    if [[ $typed == *,* ]]; then
        before+=${typed%,*}, typed=${typed##*,}
    fi
    [[ $COMP_WORDBREAKS != *=* ]] || before=${before##*=}
    [[ $COMP_WORDBREAKS != *:* ]] || before=${before##*:}
    while IFS= read -r name; do
        [[ -n $name && ${name,,} == "${typed,,}"* ]] || continue
        printf -v name %q "$name"
        COMPREPLY+=("$before$name")
    done
}

# Prints the words that may come next, with names in place of those that stand for them.
_skerry_next() {
    local word words
    read -ra words <<<"${_skerry_words[$place]-}"
    for word in "${words[@]}"; do
        if [[ $word == *[a-z=]* ]]; then
            printf '%s\n' "$word"
        elif [[ $word == ENTITY ]]; then
            [[ -v fields ]] || _skerry_values '' ENTITY
        elif [[ $word == NAME && -v fields ]]; then
            _skerry_values "$subject"
        elif [[ $word == NAME ]]; then
            _skerry_values "${place##* }"
        else
            _skerry_values '' "$word"
        fi
    done
    if [[ -v fields ]]; then
        printf '%s=\n' "${fields// /=$'\n'}"
        [[ $place != *show ]] || printf '%s\n' "${_skerry_words[@switches]// /$'\n'}"
    fi
}

# _skerry_find WORD LIST: sets found to the word of LIST that WORD is, or else is the start of.
_skerry_find() {
    local word words
    read -ra words <<<"$2"
    found=''
    for word in "${words[@]}"; do
        [[ ${word,,} == "${1,,}" || (-z $found && ${word,,} == "${1,,}"*) ]] && found=$word
    done
    [[ -n $found ]]
}

# Moves place past an operand.
_skerry_follow() {
    local found
    if [[ ${_skerry_words[$place]-} == *ENTITY* && ! -v fields ]]; then
        _skerry_find "$1" "${_skerry_words[@entities]}" || return 0
        subject=$found fields=${_skerry_words[@entities $found]}
    elif _skerry_find "${1/=*/=}" "${_skerry_words[$place]-}" && [[ -n ${_skerry_words[$place $found]+set} ]]; then
        place+=" $found"
    fi
}

_skerry() {
    local words word typed='' command place subject fields cluster='' taking=() line=${COMP_LINE:0:COMP_POINT}
    read -ra words <<<"$line"
    if [[ $line != *[[:space:]] ]]; then
        typed=${words[-1]}
        unset 'words[-1]'
    fi
    command=${words[0]##*/} words=("${words[@]:1}")
    if [[ $command == skerry && ${#words[@]} -gt 0 ]]; then
        command=${words[0]} words=("${words[@]:1}")
    fi
    place=$command COMPREPLY=()

    for word in "${words[@]}"; do
        if [[ ${#taking[@]} -gt 0 && $word != -* ]]; then
            [[ ${taking[0]%s} != cluster ]] || cluster=$word
            taking=()
        elif [[ $word == --cluster=* || $word == --clusters=* ]]; then
            cluster=${word#*=}
        elif [[ $word == -* ]]; then
            read -ra taking <<<"${_skerry_words[$place $word]-${_skerry_words[$command $word]-}}"
            # An optional value must be attached, but for job ids, which are operands too.
            [[ ${taking[1]-} != \[*\] || ${taking[1]} == '[IDS]' ]] || taking=()
        elif [[ -n ${_skerry_words[$command @program]-} ]]; then
            compopt -o default 2>/dev/null
            return 0
        else
            _skerry_follow "$word"
        fi
    done

    if [[ $typed == --*=* ]]; then
        read -ra taking <<<"${_skerry_words[$place ${typed%%=*}]-${_skerry_words[$command ${typed%%=*}]-}}"
        _skerry_offer "${typed%%=*}=" "${typed#*=}" < <(_skerry_values "${taking[@]:0:2}" | sort -u)
    elif [[ $typed == -[!-]?* ]]; then
        read -ra taking <<<"${_skerry_words[$command ${typed:0:2}]-}"
        _skerry_offer "${typed:0:2}" "${typed:2}" < <(_skerry_values "${taking[@]:0:2}" | sort -u)
    elif [[ $typed == -* ]]; then
        word=${_skerry_words[$place --]-${_skerry_words[$command --]-}}
        _skerry_offer '' "$typed" <<<"${word// /$'\n'}"
    elif [[ ${#taking[@]} -gt 0 ]]; then
        _skerry_offer '' "$typed" < <(_skerry_values "${taking[@]:0:2}" | sort -u)
    elif [[ $typed == *=* ]]; then
        _skerry_offer "${typed%%=*}=" "${typed#*=}" < <(_skerry_values "${typed%%[-+=]*}" | sort -u)
    else
        _skerry_offer '' "$typed" < <(_skerry_next | sort -u)
    fi

    if [[ ${#COMPREPLY[@]} -eq 0 ]]; then
        compopt -o default 2>/dev/null
    elif [[ ${COMPREPLY[0]} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
