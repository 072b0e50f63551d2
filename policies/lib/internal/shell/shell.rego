# Commands that are printed for the user to paste.
package lib.internal.shell

# The text as one word of a POSIX shell. Anyone in the project can choose a resource's name.
word(text) := text if {
	regex.match(`^[\w.,/@:][\w.,/@:=-]*$`, text)
} else := $"'{replace(text, "'", `'\''`)}'"
