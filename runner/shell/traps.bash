# shellcheck shell=bash disable=SC2154
# Read by bash before a suite's string command. command.go sets the paths and __npusmoke_tolerate.
# Every call hides its standard error, so that `set -x` shows only the user's steps.

__npusmoke_resume=   # set -e is off until the next step
__npusmoke_sourced=  # in a sourced file: the options to turn on again afterwards
__npusmoke_asked=    # the options that the user's own `set` has turned on
__npusmoke_writer=   # this subshell writes into a pipe that may close early
__npusmoke_previous= # the last step that started
__npusmoke_line=0    # and its line
__npusmoke_top=      # the last step outside any function or sourced file
__npusmoke_top_line=0
__npusmoke_hidden=   # the last step is in a sourced file, and has fired no ERR trap
__npusmoke_to_trace= # after an abort: how many more steps are recorded
__npusmoke_log_line=0  # that the next byte of output will be in
__npusmoke_last_line=0 # that has output in it
__npusmoke_rounds=0
# These are unset in another shell, to which a function was exported.
__npusmoke_and=__npusmoke_and
__npusmoke_loop=__npusmoke_loop

# Arguments: kind, exit codes, line, command.
__npusmoke_record() {
	[[ $4 != *'__npusmoke_part = 1))' ]] || return 0 # our subshell around a part of a pipeline, which has its own record
	builtin printf '%s\0%s\0%s\0%s\0' "$1" "$2" "$3" "${4:0:1000}" >>"$__npusmoke_records" || :
}

__npusmoke_tolerated() { [[ $__npusmoke_tolerate == *" $1 "* ]]; }

# Sends the supervisor one letter, and succeeds if it answers "yes". The answer also gives the log's lines. See supervise/launcher.go.
__npusmoke_ask() {
	local answer=
	[[ $__npusmoke_questions ]] || return 1
	builtin printf %s "$1" >>"$__npusmoke_questions" && IFS=' ' builtin read -r -t 30 answer __npusmoke_log_line __npusmoke_last_line <"$__npusmoke_answers"
	[[ $answer == yes ]]
}

# Succeeds if one of the exit codes $1 may be a launcher's. $2 is the last part of the step.
# A check prints nothing, so the report of an earlier launcher could seem to be its own.
__npusmoke_may_be_launcher() {
	case ${2%% *} in
	'[['* | '(('* | '[' | test | false | let | read | cd | kill | grep | cmp | diff) [[ " $1" == *' 1 '[0-9]* ]] ;;
	*) [[ " $1 " == *' 1 '* ]] ;;
	esac
}

# Reads how a step ended. Arguments: its exit code, PIPESTATUS, and its last part. It sets:
#   __npusmoke_codes    the exit codes of the step's parts, with "launcher" for one whose ranks only aborted
#   __npusmoke_failure  the last code that is neither 0 nor tolerated, or nothing
__npusmoke_read_codes() {
	local code IFS=' '
	__npusmoke_codes=" ${2//[!0-9]/ } "
	[[ $__npusmoke_codes == *" $1 "* ]] || __npusmoke_codes=" $1 " # PIPESTATUS is old after some compound commands
	if __npusmoke_may_be_launcher "$__npusmoke_codes" "$3" && __npusmoke_ask '?'; then
		__npusmoke_codes=${__npusmoke_codes/ 1 / launcher }
	fi
	__npusmoke_failure=
	for code in $__npusmoke_codes; do
		[[ $code == 0 || $code == launcher ]] || __npusmoke_tolerated "$code" || __npusmoke_failure=$code
	done
}

# Runs before the user's `set`. Each option has a long and a short name.
__npusmoke_note_options() {
	local word sign option IFS=' '
	for word in $BASH_COMMAND; do
		[[ $word != [-+]* ]] || sign=${word:0:1}
		for option in errexit:e errtrace:E pipefail:pipefail; do
			if [[ $word == "${option%:*}" || $word == [-+]*"${option#*:}"* ]]; then
				__npusmoke_asked=${__npusmoke_asked//$option/}
				[[ ${sign-} != - ]] || __npusmoke_asked+=$option
			fi
		done
	done
}

# Sets the options for the code in file $1. A sourced file was not written for our options, so it has only those that the user set.
__npusmoke_options() {
	if [[ $__npusmoke_resume ]]; then
		__npusmoke_resume=
		set -e
	fi
	case $1 in
	'' | environment | main | bash)
		[[ $__npusmoke_sourced != *errexit* ]] || set -e
		[[ $__npusmoke_sourced != *pipefail* ]] || set -o pipefail
		__npusmoke_sourced=
		;;
	*)
		if [[ ! $__npusmoke_sourced ]]; then
			__npusmoke_sourced=$SHELLOPTS
			[[ $__npusmoke_asked == *errexit* ]] || set +e
			[[ $__npusmoke_asked == *pipefail* ]] || set +o pipefail
		fi
		;;
	esac
}

# The DEBUG trap. Arguments: the last exit code, the line, the exit codes of the last pipeline, and $_, which keeps its value as the last argument.
__npusmoke_before_step() {
	[[ ${FUNCNAME[1]-} != __npusmoke_* ]] || return 0
	__npusmoke_options "${BASH_SOURCE[1]-}"
	[[ $__npusmoke_previous != 'trap '* ]] || __npusmoke_adopt_traps "${FUNCNAME[1]-}" # in a sourced file or an eval
	case ${BASH_COMMAND%%[(\`]*} in # a substitution's steps come later, in their own subshell
	*__npusmoke_leave_*) __npusmoke_leave "$@" ;;
	*__npusmoke_* | 'exit $' | 'case $') [[ $BASH_COMMAND != *__npusmoke_* ]] || return 0 ;; # an insertion, which may go on with $((...))
	esac
	# Most steps follow a success, with nothing to trace. This trap also fires for the ERR trap, with the same command or with the subshell that has ended.
	[[ $1$3$__npusmoke_to_trace == 00 || $BASH_COMMAND == "$__npusmoke_previous" || $BASH_COMMAND == '( '* ]] || __npusmoke_trace "$1" "$2" "${3//[!0-9]/ }"
	if [[ $__npusmoke_sourced ]]; then
		[[ $BASH_COMMAND == "$__npusmoke_previous" ]] || __npusmoke_hidden=1
	else
		[[ ! $__npusmoke_hidden ]] || __npusmoke_leave_sourced "$1"
		if [[ ! ${FUNCNAME[1]-} ]]; then
			__npusmoke_top=$BASH_COMMAND
			__npusmoke_top_line=$2
		fi
	fi
	[[ $BASH_COMMAND != 'set '[-+][a-zA-Z]* ]] || __npusmoke_note_options
	__npusmoke_previous=$BASH_COMMAND
	__npusmoke_line=$2
}

# Records the steps that start after an abort, which shows what the command's own logic made of it. Arguments: the first three of the DEBUG trap.
__npusmoke_trace() {
	local code codes=0 IFS=' '
	if [[ $1 == 1 || $1 == 0 && $3 == 1 ]] && __npusmoke_may_be_launcher "$3" "$__npusmoke_previous" && __npusmoke_ask .; then
		codes=launcher
	fi
	for code in $1 $3; do
		[[ $code == 0 ]] || ! __npusmoke_tolerated "$code" || codes="$1 $3"
	done
	[[ $codes == 0 ]] || __npusmoke_start_trace
	[[ $__npusmoke_to_trace ]] || return 0
	if [[ $__npusmoke_sourced ]]; then
		[[ $BASH_COMMAND != exit* ]] || __npusmoke_record sourced 0 0 "$__npusmoke_top"
	elif ((--__npusmoke_to_trace > 0)); then
		__npusmoke_record started "$codes" "$2" "$BASH_COMMAND"
		! builtin declare -F -- "${BASH_COMMAND%% *}" >/dev/null || __npusmoke_record function 0 0 "${BASH_COMMAND%% *}"
	else
		__npusmoke_record cut 0 0 ''
		__npusmoke_to_trace=
	fi
}

# Runs at an abort. The limit keeps a long loop from filling the records.
__npusmoke_start_trace() {
	if [[ ! $__npusmoke_to_trace ]]; then
		__npusmoke_ask n || :
		__npusmoke_record abort 0 "$__npusmoke_log_line" ''
		[[ $__npusmoke_top == "$__npusmoke_previous" ]] || __npusmoke_record started 0 "$__npusmoke_top_line" "$__npusmoke_top"
		__npusmoke_record started 0 "$__npusmoke_line" "$__npusmoke_previous"
	fi
	__npusmoke_to_trace=1000
}

# Runs before a step of the command itself. An abort with the code $1 may have ended a sourced file or function, whose logic cannot be followed.
__npusmoke_leave_sourced() {
	if [[ $__npusmoke_hidden ]] && __npusmoke_tolerated "$1"; then
		__npusmoke_record sourced 0 0 "$__npusmoke_top"
	fi
	__npusmoke_hidden=
}

# Runs after the user's `trap` in the function $1. That may have replaced our ERR trap,
# and our options would make every function inherit an ERR or RETURN trap. An EXIT trap is made to record its start.
__npusmoke_adopt_traps() {
	local function=${1-} words
	function=${function#source}
	eval "words=($(trap -p ERR))" # trap -- HANDLER ERR
	[[ ${words[2]-} == *__npusmoke_* ]] || __npusmoke_trap_errors "${words[2]-}" "$BASH_SUBSHELL:$function"
	eval "words=($(trap -p RETURN))"
	if [[ ${words[2]-} && ${words[2]} != *__npusmoke_* ]]; then
		# shellcheck disable=SC2064
		trap "case \${FUNCNAME[0]-} in '$function' | '') ${words[2]}"$'\n;; esac # __npusmoke_' RETURN
	fi
	eval "words=($(trap -p EXIT))"
	if [[ $BASH_SUBSHELL == 0 && ${words[2]-} && ${words[2]} != *__npusmoke_* ]]; then
		__npusmoke_exit_trap=${words[2]}
		# shellcheck disable=SC2064
		trap "{ __npusmoke_before_exit \$? && :; } 2>/dev/null; ${words[2]}" EXIT
	fi
}

# Runs before the user's EXIT trap, and passes on the exit code $1.
__npusmoke_before_exit() {
	__npusmoke_record trap "$1" 0 "$__npusmoke_exit_trap"
	return "$1"
}

# Sets the ERR trap. Arguments: the user's own handler, and the subshell and function that set it.
# What is left to do runs outside the braces, so that it and an EXIT trap have their standard error.
__npusmoke_trap_errors() {
	local code
	# shellcheck disable=SC2016
	builtin printf -v code '{ __npusmoke_after_failure "$?" "$LINENO" "${PIPESTATUS[*]}" %q %q "$BASH_COMMAND" "$_"; } 2>/dev/null || eval "$__npusmoke_rest"' "$1" "$2"
	# shellcheck disable=SC2064
	trap "$code" ERR
}

# Runs before exit, return, exec or kill, which fire no ERR trap.
__npusmoke_leave() {
	__npusmoke_read_codes "$1" "$3" "$__npusmoke_previous"
	if [[ $1 != 0 && ! $__npusmoke_failure ]]; then
		__npusmoke_record allowed "$__npusmoke_codes" "$__npusmoke_line" "$__npusmoke_previous"
	elif [[ $BASH_SUBSHELL != 0 || $BASH_COMMAND == return* ]]; then
		return 0
	fi
	__npusmoke_record leave "$__npusmoke_codes" "$2" "$BASH_COMMAND"
}

# The ERR trap. Arguments: the first three of the DEBUG trap, the two of __npusmoke_trap_errors, and the command.
# Before bash 5.1, BASH_COMMAND is right only in the first command of this trap.
# It returns the step's exit code if __npusmoke_rest has code to run.
__npusmoke_after_failure() {
	__npusmoke_options "${BASH_SOURCE[1]-}"
	if [[ $__npusmoke_writer && $1 == 141 ]]; then
		exit 0
	fi
	local function=${FUNCNAME[1]-}
	__npusmoke_hidden=
	__npusmoke_failed=$6
	__npusmoke_rest=
	if [[ $__npusmoke_asked == *errtrace* || $5 == "$BASH_SUBSHELL:${function#source}" || $5 == "$BASH_SUBSHELL:"* && ! $function ]]; then
		[[ $__npusmoke_writer ]] || __npusmoke_rest=${4//BASH_COMMAND/__npusmoke_failed}
	fi
	if [[ $- == *e* ]]; then
		__npusmoke_read_codes "$1" "$3" "$6"
		__npusmoke_record ended "$__npusmoke_codes" "$2" "$6"
		if [[ ! $__npusmoke_failure ]]; then
			__npusmoke_start_trace # the next step may be a subshell, which would keep the trace to itself
			__npusmoke_resume=1
			set +e # bash looks at this option only after the trap
			return 0
		fi
		[[ $__npusmoke_failure == "$1" ]] || __npusmoke_rest+=$'\n'"exit $__npusmoke_failure"
	elif [[ ! $__npusmoke_sourced ]]; then
		__npusmoke_read_codes "$1" "$3" "$6"
		[[ $__npusmoke_failure ]] || __npusmoke_record allowed "$__npusmoke_codes" "$2" "$6"
	fi
	[[ ! $__npusmoke_rest ]] || return "$1"
}

# Runs when the left side of an && has failed, which fires no ERR trap. Arguments: the number of the &&, and 1 to record only an abort.
__npusmoke_and() {
	local code=$?
	__npusmoke_leave_sourced "$code"
	__npusmoke_read_codes "$code" "$code" "$__npusmoke_previous"
	if [[ $2 == 0 || ! $__npusmoke_failure ]]; then
		__npusmoke_record and "$__npusmoke_codes" "$1" ''
	fi
	return "$code"
}

# Records where in the log a round starts or a loop ends. Arguments: "round" or "done", the loop's number, and $_.
# A subshell may write into a pipe, and so reach the log later. The limit keeps a long loop quick.
__npusmoke_loop() {
	local code=$?
	__npusmoke_argument=$3 # gives $_ its value back
	if ((BASH_SUBSHELL == 0 && __npusmoke_rounds++ < 1000)); then
		__npusmoke_ask n || :
		__npusmoke_record "$1" "$__npusmoke_last_line $__npusmoke_log_line" "$2" ''
	fi
	return "$code"
}

export -n SHELLOPTS # or the scripts that the command calls would inherit the options
set -o errtrace -o functrace
__npusmoke_trap_errors '' ''
trap '{ __npusmoke_before_step "$?" "$LINENO" "${PIPESTATUS[*]-}" "$_"; } 2>/dev/null' DEBUG
