git() (
	n=1;
	while [[ ${!n-} == -* ]]; do [[ ${!n} == -[Cc] ]] && n=$((n + 1)); n=$((n + 1)); done;
	if [[ ${!n-} == diff ]] && index=$(command git "${@:1:n-1}" rev-parse --path-format=absolute --git-path index 2>/dev/null) && copy=$(mktemp); then
		trap 'rm -f "$copy"' EXIT;
		cp -p "$index" "$copy" 2>/dev/null && export GIT_INDEX_FILE=$copy;
	fi;
	command git "$@";
);
