-- Which statements can get an atomic add, and what their targets are.
local additions = require "texcost.cxx.additions"
local tokens = require "texcost.cxx.tokens"

local function target_of(line)
  local code = tokens.read("void k()\r\n{\r\n" .. line .. "\r\n}\r\n")
  local target = additions.target(code, 3)
  return target and code.text:sub(target.first.at, target.last.after - 1)
end

describe("the target of +=", function()
  it("is found at the start of a statement", function()
    for line, expected in pairs {
      ["out[(y * n) + x] += a * b;"] = "out[(y * n) + x]",
      ["*p += v;"] = "*p",
      ["*(p + i) += v;"] = "*(p + i)",
      ["((float *)rows.ptr)[i++] += v;"] = "((float *)rows.ptr)[i++]",
      ["job->views[i].sum += v;"] = "job->views[i].sum",
      ["if (x < n) out[x] += v; // y += 1;"] = "out[x]",
      ["if (x) {} else ns::at(out, x) += v;"] = "ns::at(out, x)",
      ["for (int i = 0; i < n; i += 2) out[i] += f(j += 1);"] = "out[i]",
    } do
      assert.equal(expected, target_of(line), line)
    end
  end)

  it("is not found where the sum is used, hidden, or one of several", function()
    for _, line in ipairs {
      "v = out[i] += 1;",
      "return out[i] += 1;",
      "f(out[i] += 1);",
      "out[i] = out[i] + v;",
      "out[i] -= v;",
      "ADD(out[i], v);",
      "a[i] += u; b[i] += v;",
      "c ? a[i] : b[i] += v;",
    } do
      assert.is_nil(target_of(line), line)
    end
  end)
end)
