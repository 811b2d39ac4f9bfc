std = "lua54"
max_line_length = 100

files["tests"] = { std = "+busted" }
-- Definitions name their parameters and never use them.
files["lua/meta"] = { unused = false, max_line_length = false }
