-- Long C++ names in tables.
local csv = require "texcost.report.csv"
local invented = require "lua.invented"
local names = require "texcost.report.names"
local terminal = require "texcost.report.terminal"
local text = require "texcost.report.text"

local function shorten(...)
  local items, short = {}, {}
  for place, name in ipairs { ... } do
    items[place] = { name = name }
  end
  for place, item in ipairs(items) do
    short[place] = names.of_kernels(items, "name")(item.name)
  end
  return short
end

describe("a kernel's short name", function()
  it("has no scope or argument that it does not need", function()
    assert.same(
      { "k", "k", "j" },
      shorten("a::k<a::T, 4>", "a::k<a::T, 4>", "(anonymous namespace)::j")
    )
    assert.same({ "k<X>", "k<Y>" }, shorten("a::k<a::X, a::P>", "a::k<a::Y, a::Q>"))
    assert.same({ "k<0>", "k<-1>" }, shorten("k<6u, (a::Mode)0>", "k<6u, (a::Mode)-1>"))
    assert.same(
      { "k<1, 1>", "k<1, 2>", "k<2, 1>" },
      shorten("k<1, T, 1>", "k<1, T, 2>", "k<2, T, 1>")
    )
    assert.same({ "k<V<T, 2>>", "k<V<T, 3>>" }, shorten("k<1, V<T, 2> >", "k<1, V<T, 3> >"))
    assert.same({ "k", "k<2>" }, shorten("k<1>", "k<1, 2>"))
  end)

  it("keeps the scopes that tell kernels apart", function()
    assert.same({ "a::k", "b::k", "j" }, shorten("a::k<int>", "b::k<int>", "a::j"))
    assert.same({ "k<a::T>", "k<b::T>" }, shorten("k<a::T, 1>", "k<b::T, 1>"))
  end)

  it("is never another kernel's", function()
    local parts = { "k", "j", "a::", "b::", "<", ">", "<1>", "<1, 2>", "<a::T>", ", ", "(M)0", " " }
    for seed = 1, 500 do
      math.randomseed(seed)
      local whole, owners = {}, {}
      for place = 1, 8 do
        whole[place] = ("..."):gsub(".", function()
          return parts[math.random(#parts)]
        end)
      end
      for place, short in ipairs(shorten(table.unpack(whole))) do
        owners[short] = owners[short] or whole[place]
        assert.equal(owners[short], whole[place], "seed " .. seed)
      end
    end
  end)
end)

describe("a merged site", function()
  it("names each file once", function()
    assert.equal("a.cu:10, 12 + b.cuh:3", names.site("a.cu:10+a.cu:12+b.cuh:3"))
    assert.equal("near+far", names.site("near+far"))
  end)
end)

describe("a profile with long names", function()
  local report = terminal.render(invented.long_names())

  it("has every name and line whole, in 80 columns", function()
    for _, words in ipairs {
      "\ncone_FP_t<DIR_X> ",
      "\ncone_FP_t<DIR_Y> ",
      "\ndev_cone_BP ",
      "\nconvolutionColumnsKernel ",
      "\nkernelPixelBackprojectionFDK ",
      " voxel_backprojection.cu:257\n",
      " projectors_SF.cu:1835, 1840",
      " 1860\n",
    } do
      assert.matches(words, report, 1, true)
    end
    assert.not_matches("..", report, 1, true)
    for _, line in ipairs(text.lines(report)) do
      assert.is_true(#line <= 80, line)
    end
  end)

  it("tells the changes at two sizes of a kernel apart", function()
    assert.matches("7 +coneBeamBackprojectorKernel_SF +7x128x45", report)
    assert.matches("8 +coneBeamBackprojectorKernel_SF +8x128x45", report)
  end)

  it("keeps the whole names in CSV", function()
    local rows = csv.render_sites(invented.long_names())
    assert.matches("<astraCUDA3d::DIR_X, astraCUDA3d::SCALE_CUBE>", rows, 1, true)
    assert.matches("projectors_SF.cu:1835+projectors_SF.cu:1840", rows, 1, true)
  end)

  it("breaks a name that is wider than a table outside its numbers", function()
    for width = 12, 40 do
      local pieces = text.cut("kernel_512x512x360_at_0.125.cu:1024", width)
      assert.matches("512x512x360.*0%.125.*1024", table.concat(pieces, "\n"))
    end
  end)
end)
