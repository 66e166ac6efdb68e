# Completion of the weft command. Source this file in bash or zsh.
# Names come from other users, so no word is ever evaluated or given to 'compgen -W'.
# shellcheck shell=bash

# Sets 'offer' to what may stand at a place of a command, or fails if there is no such place.
# A place is 'options', the name of an option that takes a value, '#N' for a parameter, or 'rest'.
_weft_place() {
  case $1:$2 in
    # The table of commands goes here.
    *) return 1 ;;
  esac
}

# Splits a line into the finished 'typed' words and the 'current' one, without their quotes.
# 'quote' is the quote that is still open, and 'kept' the start of 'current' that bash will not replace.
# Redirections are left out, and 'redirected' is set if the current word is the file of one.
_weft_split() {
  local rest=$1 char begun='' escaped='' before_quote=''
  typed=() current='' quote='' kept='' redirected=''
  while [[ -n $rest ]]; do
    char=${rest:0:1} rest=${rest:1}
    if [[ -n $escaped ]]; then
      [[ -z $quote || \$\`\"\\ == *"$char"* ]] || current+=\\
      current+=$char escaped=''
    elif [[ $char == "$quote" ]]; then
      quote=''
    elif [[ $char == \\ && $quote != \' ]]; then
      escaped=1 begun=1
    elif [[ -n $quote ]]; then
      current+=$char
    elif [[ $char == \' || $char == \" ]]; then
      quote=$char before_quote=$current begun=1
    elif [[ $char == [\<\>] ]]; then
      [[ -n $redirected || $current != *[!0-9\&]* ]] || typed+=("$current")
      current='' kept='' begun='' redirected=1
    elif [[ $char == [[:space:]] ]]; then
      [[ -z $begun || -n $redirected ]] || typed+=("$current")
      [[ -z $begun ]] || redirected=''
      current='' kept='' begun=''
    else
      [[ $char != @ || ${COMP_WORDBREAKS-} != *@* ]] || kept=$current
      current+=$char begun=1
      [[ $char != [=:] || ${COMP_WORDBREAKS-} != *"$char"* ]] || kept=$current
    fi
  done
  [[ -z $quote ]] || kept=$before_quote
}

# Reads the finished words, and sets 'offer' for the current one. 'app' is the app that they name.
# 'lead' is the start of 'current' that is no part of the value, such as '--queue='.
_weft_parse() {
  local command=weft count=0 option='' word options_ended='' in_program=''
  app=last lead=''
  for word in "$@"; do
    if [[ -n $option || -n $in_program ]]; then
      option=''
    elif [[ -z $options_ended && $word == -- ]]; then
      options_ended=1
    elif [[ -z $options_ended && $word == -?* ]]; then
      if _weft_place "$command" "$word"; then option=$word; fi
    elif ((count == 0)) && _weft_place "$command $word" options; then
      command="$command $word"
    else
      _weft_parameter
      case $offer in
        'cluster apps') app=$word ;;
        programs) in_program=1 ;;
      esac
      count=$((count + 1))
    fi
  done
  if [[ -n $in_program || -n $redirected ]]; then
    offer=files
  elif [[ -n $option ]]; then
    _weft_place "$command" "$option"
  elif [[ -z $options_ended && $current == --*=* ]]; then
    lead=${current%%=*}=
    _weft_place "$command" "${current%%=*}" || offer=nothing
  elif [[ -z $options_ended && $current == -* ]]; then
    _weft_place "$command" options
  else
    _weft_parameter
  fi
}

# Sets 'offer' for the next parameter. After '--', a command that runs a program expects that program.
_weft_parameter() {
  if [[ -n $options_ended ]] && _weft_place "$command" rest && [[ $offer == programs ]]; then
    return
  fi
  _weft_place "$command" "#$count" || _weft_place "$command" rest || offer=nothing
}

# Prints the offered words or names, one on each line. The first argument is the weft that is typed.
_weft_names() {
  local program=$1
  case $offer in
    words\ *) tr ' ' '\n' <<<"${offer#words }" ;;
    cluster\ *)
      [[ $program != \~/* ]] || program=$HOME/${program#*/}
      [[ $(command -v -- "$program") == */* ]] || program=weft
      "$program" completion --list "${offer#cluster }" --app="$app" </dev/null 2>/dev/null
      ;;
  esac
}

# Sets 'found' to the values that begin as the current one does. A list is completed after its last comma.
_weft_find() {
  local name
  found=()
  _weft_parse "${@:2}"
  [[ $offer != words\ * || $current != *,* ]] || lead=${current%,*},
  while IFS= read -r name; do
    [[ $lead$name != "$current"* ]] || found+=("$name")
  done < <(_weft_names "$1")
}

# Adds a word to bash's replies, unless the shell might read it back as anything but the same text.
# Readline takes a quote in a reply for the user's own, so nothing is escaped inside quotes.
# Inside backquotes, which this script cannot see, the shell undoes the escapes of '`' and '\'.
_weft_reply() {
  local reply=${1#"$kept"}
  if [[ $reply == *[\`\\]* || (-n $quote && $reply == *[\$\"\'!]*) ]]; then
    return 0
  fi
  [[ -n $quote || $reply != *[![:alnum:],._=-]* ]] || printf -v reply %q "$reply"
  COMPREPLY+=("$reply")
}

_complete_weft() {
  local typed current quote kept redirected offer app lead found name action
  local line=${COMP_LINE-${COMP_WORDS[*]}}
  COMPREPLY=()
  _weft_split "${line:0:${COMP_POINT-${#line}}}"
  ((${#typed[@]} > 0)) || return 0
  _weft_find "${typed[@]}"
  case $offer in
    files) action='file' ;;
    folders) action=directory ;;
    programs) if [[ $current == */* ]]; then action='file'; else action='command'; fi ;;
    *)
      for name in ${found[@]+"${found[@]}"}; do _weft_reply "$lead$name"; done
      return 0
      ;;
  esac
  # Bash quotes file names itself, if it has compopt to be told that these are such.
  local quotes_itself=''
  if compopt -o filenames 2>/dev/null; then quotes_itself=1; fi
  while IFS= read -r name; do
    name=$lead$name
    if [[ -n $quotes_itself ]]; then COMPREPLY+=("${name#"$kept"}"); else _weft_reply "$name"; fi
  done < <(compgen -A "$action" -- "${current#"$lead"}")
}

# shellcheck disable=SC2154 # Zsh sets 'words' and 'CURRENT'.
_complete_weft_in_zsh() {
  local typed current quote kept redirected offer app lead found
  _weft_split "${words[*]:0:$((CURRENT - 1))} ${compstate[quote]/\\/}$PREFIX"
  _weft_find "${typed[@]}"
  compset -p "${#lead}"
  case $offer in
    files) _files ;;
    folders) _files -/ ;;
    programs) _command_names -e ;;
    *) compadd -- "${found[@]}" ;;
  esac
}

if [[ -n ${ZSH_VERSION-} ]]; then
  type compdef >/dev/null || { autoload -U compinit && compinit; }
  compdef _complete_weft_in_zsh weft
else
  complete -F _complete_weft weft
fi
