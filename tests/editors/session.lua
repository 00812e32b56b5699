-- Edits the open file as a user would, and prints what Neovim made of the server's answers, as JSON.
local function wait(what, condition) assert(vim.wait(60000, condition, 10), "no " .. what) end
local seen = {}

wait("diagnostics", function() return #vim.diagnostic.get(0) > 0 end)
local problem = vim.diagnostic.get(0)[1]
seen.marked = vim.api.nvim_buf_get_text(0, problem.lnum, problem.col, problem.end_lnum, problem.end_col, {})[1]
vim.cmd("%s/Relux/Relu/")
wait("end of the diagnostics", function() return #vim.diagnostic.get(0) == 0 end)

vim.lsp.buf.format({ timeout_ms = 60000 })
vim.cmd("write")

vim.fn.search("twice")
vim.cmd("normal K")
wait("hover", function() return #vim.api.nvim_list_wins() == 2 end)
seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2]), 0, -1, true)

local position = vim.lsp.util.make_position_params(0, "utf-16")
local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", position, 60000))
seen.completions = vim.tbl_map(function(item) return item.label end, answer.result)

vim.lsp.buf.definition()
wait("jump", function() return vim.fn.expand("%:t") ~= "main.rules" end)
seen.definition = { vim.fn.expand("%:t"), vim.fn.line("."), vim.fn.expand("<cword>") }

io.stdout:write(vim.json.encode(seen))
