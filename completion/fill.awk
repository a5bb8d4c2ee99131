# Copies a completion script, with the table of commands and options in place of `# @ROWS@`.
# usage: awk -f fill.awk CHOICES HELP_TABLE SCRIPT
#
# Each row is one quoted word: COMMAND;NAME;SHORT;TAKES;DESCRIPTION. NAME is a long option or
# "operand"; where COMMAND is empty, it is a command. TAKES is empty for an option without a value,
# and otherwise file, directory, pid, host, command, text, or "=" and the words to choose from.

function takes(command, name, placeholder) {
	if ((command, name) in choices)
		return "=" choices[command, name]
	if (placeholder ~ /COMMAND/ && placeholder !~ /^FILE/)
		return "command"
	if (placeholder ~ /FILE|OLD/)
		return "file"
	if (placeholder == "DIR")
		return "directory"
	if (placeholder == "PID" || placeholder == "HOST")
		return tolower(placeholder)
	return placeholder == "" ? "" : "text"
}

function add(row) {
	gsub(/'/, "'\"'\"'", row)
	rows = rows "\t'" row "'\n"
}

BEGIN { FS = "\t" }
FNR == 1 { file++ }
file == 1 { choices[$1, $2] = $3 }
file == 2 && $2 == "command" { add(";" $4 ";;;" $5) }
file == 2 && $2 == "option" && $1 != "" { add($1 ";" $4 ";" $5 ";" takes($1, $4, $6) ";" $7) }
file == 2 && $2 == "usage" && $1 != "" && !seen[$1]++ {
	sub(/^wallprof [^ ]+ *(\[OPTION\.\.\.\])? */, "", $3)
	add($1 ";operand;;" takes($1, "operand", $3) ";")
	add($1 ";--help;-h;;Show the options and some examples")
}
file == 3 { printf "%s", $0 ~ /# @ROWS@$/ ? rows : $0 "\n" }
