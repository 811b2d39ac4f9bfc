local html = require("support.core").require "texcost.report.html"
local invented = require "lua.invented"
local scratch = require "support.scratch"
local shell = require "support.shell"

local MARKUP = [["'></title></style><script>document.title = 1</script><img src=x>{}%1]]

local function count(page, pattern)
  return select(2, page:gsub(pattern, ""))
end

local function with_markup_everywhere()
  local result = invented.sweep()
  result.device.name, result.created, result.sources[2].text =
    MARKUP, MARKUP, (MARKUP .. "\n"):rep(12)
  for _, case in ipairs(result.cases) do
    case.kernel, case.params[MARKUP], case.sites[1].name = MARKUP, MARKUP .. case.index % 2, MARKUP
    case.variants[MARKUP] = case.variants.gmem
    case.findings = { invented.finding(MARKUP, MARKUP, MARKUP) }
    case.checks = { { name = MARKUP, outcome = MARKUP, detail = MARKUP } }
  end
  result.cases[1].status, result.cases[1].error = "failed", MARKUP
  return result
end

describe("the HTML report", function()
  it("describes the dummy of machine code only where there is one", function()
    for basis, times in pairs { data = 0, ["machine-code"] = 1 } do
      local page = html.render(invented.result { invented.case { cost_basis = basis } })
      assert.equal(times, count(page, "has only machine code"))
    end
  end)

  it("has the verdict, bars, findings, checks and method", function()
    local page = html.render(invented.judged(invented.full()))
    assert.matches('class="verdict">Sampling in software', page)
    assert.matches('class="answer">The kernel takes 412 us%.[^<]* on flat data', page)
    assert.equal(5, count(page, "<rect "))
    assert.matches('aria-label="410 us to 414 us"', page, 1, true)
    for _, words in ipairs { "value-dependent", "not checkable", "<h2>Method" } do
      assert.matches(words, page, 1, true)
    end
  end)

  it("puts each site's cost beside its line, however the file was saved", function()
    local result = invented.result()
    local page = html.render(result)
    assert.matches("density <b>41%%</b></div></td><td>10</td><td> *float v = tex3D&lt;", page)
    result.sources[2].text = "\239\187\191" .. result.sources[2].text:gsub("\n", "\r\n")
    assert.equal(page, html.render(result))
  end)

  it("shows a long file only around its sites", function()
    local result = invented.result()
    result.sources[2].text = ("filler\n"):rep(5000)
    assert.equal(14, count(html.render(result), "filler"))
  end)

  it("charts cost and time against each axis, and marks L2 where the data passes it", function()
    local page = html.render(invented.sweep())
    assert.equal(4, count(page, 'class="chart"'))
    local function x_of(label)
      return tonumber(page:match('<text x="([%d.]+)" y="%d+">' .. label .. "<"))
    end
    local share = (x_of "L2 size" - x_of "128") / (x_of "256" - x_of "128")
    assert.near(math.log(50 / 8, 8), share, 0.01)
    assert.not_matches("L2 size", html.render(invented.sweep { 8, 16 }))
  end)

  it("takes a few hundred bytes for each case of a large sweep", function()
    local sizes = {}
    for size = 1, 200 do
      sizes[size] = size
    end
    local page = html.render(invented.sweep(sizes))
    assert.is_true(#page < 400 * 400)
    assert.matches("<tr><td>400<", page)
  end)

  it("refers to nothing outside itself", function()
    local page = html.render(invented.sweep())
    for _, pattern in ipairs { "src=", "href=", "url%(", "@import", "<script" } do
      assert.not_matches(pattern, page)
    end
  end)

  it("keeps users' text as text", function()
    local page = html.render(with_markup_everywhere())
    assert.same(
      { 0, 0, 1 },
      { count(page, "<script"), count(page, "<img"), count(page, "</style") }
    )
    assert.matches("&lt;img src=x&gt;{}%1", page, 1, true)
  end)
end)

describe("the HTML report in Chromium", function()
  if shell.run({ "chromium", "--version" }).status ~= 0 then
    pending("loads in both themes (chromium is not installed)")
    return
  end

  -- Added to the page, to say how the browser laid it out.
  local PROBE = [[<script>
    document.querySelectorAll("details").forEach((fold) => (fold.open = true));
    const charts = [...document.querySelectorAll("svg.chart")];
    document.title = [
      "background=" + getComputedStyle(document.body).backgroundColor.match(/\d+/)[0],
      "charts=" + charts.filter((chart) => chart.getBoundingClientRect().height > 100).length,
      "overflows=" + (document.documentElement.scrollWidth > innerWidth),
      "scrolls=" + [...document.querySelectorAll("main *")].some((box) =>
        getComputedStyle(box).overflowX == "auto" && box.scrollWidth > box.clientWidth),
      "foreign=" + (document.querySelectorAll("script, img").length - 1),
    ].join(" ");
  </script>]]

  local function lay_out(page, scheme)
    local probed = page:gsub('<meta http%-equiv="Content[^>]*>', "") .. PROBE
    local folder = scratch.new { ["report.html"] = probed }
    local argv = {
      "timeout",
      "120",
      "chromium",
      "--headless",
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--user-data-dir=" .. folder:path "profile",
      "--blink-settings=preferredColorScheme=" .. (scheme == "dark" and 0 or 1),
      "--window-size=1000,800",
      "--dump-dom",
      "file://" .. folder:path "report.html",
    }
    if shell.run({ "id", "-u" }).stdout == "0\n" then
      table.insert(argv, "--no-sandbox")
    end
    local run = shell.run(argv)
    return run.stdout:match("<title>(.-)</title>") or run.stderr
  end

  it("is light, with its charts drawn", function()
    local layout = lay_out(html.render(invented.sweep()), "light")
    assert.equal("background=253 charts=4 overflows=false scrolls=false foreign=0", layout)
  end)

  it("is dark, and makes no element of users' text", function()
    local layout = lay_out(html.render(with_markup_everywhere()), "dark")
    assert.matches("^background=20 charts=6 overflows=false .* foreign=0$", layout)
  end)

  it("does not scroll sideways with long C++ names", function()
    local result = invented.long_names()
    result.sources[2].text = result.sources[2].text:gsub("// @site", ("x"):rep(200))
    assert.matches("overflows=false scrolls=false", lay_out(html.render(result), "light"))
  end)
end)
