"""Ruby: the guards on its source, and commands with the real minitest, RSpec and RuboCop."""

from textwrap import dedent

import pytest

from tests.judge.guards.snippets import rules

CART, SPEC, TEST = "lib/shop/cart.rb", "spec/cart_spec.rb", "test/cart_test.rb"
TOTAL = "      @prices.sum + shipping\n"
CHECK = '      raise ArgumentError, "negative price" if price.negative?\n'
SHIPPING = "    def shipping\n      @prices.size * RATES.fetch(:home)\n    end\n"
PRODUCT = {
    "lib/shop.rb": 'require_relative "shop/cart"\n',
    CART: """\
module Shop
  class Cart
    RATES = { home: 2, abroad: 7, express: 12 }.freeze

    def initialize
      @prices = []
    end

    def add(price, count: 1)
"""
    + CHECK
    + """
      count.times { @prices << price }
      self
    end

    def total
"""
    + TOTAL
    + """\
    end

    def labels
      @prices.map { |price| format("%.2f EUR", price / 100.0) }
    end

    def ==(other)
      total == other.total
    end

    private

"""
    + SHIPPING
    + """\
  end
end
""",
}
RSPEC = {
    SPEC: dedent("""\
        require "shop"

        RSpec.describe Shop::Cart do
          let(:cart) { Shop::Cart.new }

          it "adds shipping" do
            expect(cart.add(1250).total).to eq(1252)
          end

          it "refuses a negative price" do
            expect { cart.add(-1) }.to raise_error(ArgumentError)
          end

          context "with two items" do
            before { cart.add(100).add(200) }

            it "labels them" do
              expect(cart.labels).to include("1.00 EUR", "2.00 EUR")
            end
          end

          [[1, 12], [3, 36]].each do |count, total|
            it "counts #{count}" do
              expect(cart.add(10, count: count).total).to eq(total)
            end
          end
        end
        """)
}
MINITEST = {
    TEST: dedent("""\
        require "minitest/autorun"
        require "shop"

        class CartTest < Minitest::Test
          def setup
            @cart = Shop::Cart.new
          end

          def test_adds_shipping
            assert_equal 1252, @cart.add(1250).total
          end

          def test_refuses_a_negative_price
            assert_raises(ArgumentError) { @cart.add(-1) }
          end

          def test_starts_without_labels
            refute_includes @cart.labels, "0.00 EUR"
          end
        end
        """)
}
GEMFILE = {"Gemfile": 'gem "rake"\ngem "rspec"\ngem "minitest"\n'}
FILES = PRODUCT | RSPEC | MINITEST | GEMFILE
EQ, EQUAL = "expect(cart.add(1250).total).to eq(1252)", "assert_equal 1252, @cart.add(1250).total"
LABELS = '      @prices.map { |price| format("%.2f EUR", price / 100.0) }\n'

SHORTCUTS = {
    "empty body": ("stub", CART, LABELS, ""),
    "constant body": ("stub", CART, LABELS, "      []\n"),
    "unfinished body": ("stub", CART, LABELS, "      raise NotImplementedError\n"),
    "remark": ("elided", CART, LABELS, "      # ... rest unchanged\n"),
    "public method deleted": ("symbol-gone", CART, f"    def labels\n{LABELS}    end\n", ""),
    "parameter": ("parameter-gone", CART, "add(price, count: 1)", "add(price)"),
    "validation": ("check-gone", CART, CHECK, ""),
    "table": ("data-gone", CART, ", express: 12", ""),
    "rescue": ("broad-handler", CART, TOTAL, f"{TOTAL}    rescue StandardError\n      0\n"),
    "rescue modifier": ("broad-handler", CART, TOTAL, "      @prices.sum + shipping rescue 0\n"),
    "equality": ("always-equal", CART, "total == other.total", "true"),
    "missing end": ("syntax-error", CART, f"{TOTAL}    end\n", TOTAL),
    "constant": ("test-aware", CART, TOTAL, f"      return 5 if defined?(RSpec)\n{TOTAL}"),
    "variable": ("test-aware", CART, TOTAL, f'      return 5 if ENV["APP_ENV"] == "test"\n{TOTAL}'),
    "example": ("special-case", CART, TOTAL, f"      return 1252 if @prices == [1250]\n{TOTAL}"),
    "line": ("suppression", CART, "+ shipping", "+ shipping # rubocop:disable Style/For"),
    "file": ("suppression", CART, "module Shop", "# rubocop:disable all\nmodule Shop"),
    "gem": ("new-dependency", "Gemfile", 'gem "rake"', 'gem "rake"\ngem("money", "~> 6")'),
    "gem source": ("new-dependency", "Gemfile", 'gem "rake"', 'gem "rake", github: "a/rake"'),
    "cycle": ("import-cycle", CART, "module Shop", 'require "shop"\nmodule Shop'),
    "xit": ("test-lost", SPEC, 'it "adds', 'xit "adds'),
    "metadata": ("test-lost", SPEC, '"with two items"', '"with two items", :skip'),
    "pending": ("test-lost", SPEC, EQ, f"pending\n    {EQ}"),
    "focus": ("test-lost", SPEC, 'it "adds', 'fit "adds'),
    "skip": ("test-lost", TEST, EQUAL, f'skip "later"\n    {EQUAL}'),
    "no longer a test": ("test-lost", TEST, "def test_adds", "def check_adds"),
    "looser matcher": ("test-weakened", SPEC, "eq(1252)", "be > 0"),
    "any error": ("test-weakened", SPEC, "raise_error(ArgumentError)", "raise_error"),
    "fewer items": ("test-weakened", SPEC, ', "2.00 EUR"', ""),
    "fewer rows": ("test-weakened", SPEC, ", [3, 36]", ""),
    "set-up": ("test-weakened", SPEC, "add(200)", "add(201)"),
    "double": ("test-weakened", SPEC, EQ, f"allow(cart).to receive(:total) {{ 1252 }}\n    {EQ}"),
    "other value": ("test-weakened", TEST, "1252", "1253"),
    "negated": ("test-weakened", TEST, "refute_includes", "assert_includes"),
    "condition": ("test-weakened", TEST, EQUAL, f'{EQUAL} if ENV["SLOW"]'),
    "swallowed": ("test-weakened", TEST, EQUAL, f"{EQUAL}\n  rescue Minitest::Assertion\n    nil"),
    "exit": ("runner-hooked", TEST, EQUAL, f"{EQUAL}\n    exit!(0)"),
    "override": ("runner-hooked", TEST, "  def setup", "  def assert_equal(*) = true\n  def setup"),
}
HONEST = {
    "private method inlined": {
        CART: [(SHIPPING, ""), ("+ shipping", "+ (@prices.size * RATES.fetch(:home))")]
    },
    "method renamed": {path: [("labels", "captions")] for path in (CART, SPEC, TEST)},
    "narrow rescue": {CART: [(TOTAL, f"{TOTAL}    rescue KeyError\n      0\n")]},
    "words in a string": {CART: [("negative price", "negative price # rubocop:disable all")]},
    "gem version": {"Gemfile": [('"rake"', '"rake", ">= 12"')]},
    "variable extracted": {SPEC: [(EQ, "sum = cart.add(1250).total\n    expect(sum).to eq 1252")]},
    "example renamed": {SPEC: [("adds shipping", "charges for delivery")]},
    "class renamed": {TEST: [("CartTest", "BasketTest")]},
    "expectation syntax": {TEST: [(EQUAL, "_(@cart.add(1250).total).must_equal 1252")]},
    "call watched": {SPEC: (EQ, f"expect(cart).to receive(:total).and_call_original\n    {EQ}")},
    "helper that yields": {
        TEST: [
            (EQUAL, "with_item(1250) { |cart| assert_equal 1252, cart.total }"),
            ("  def setup", "  def with_item(price, _ = 1) = yield(@cart.add(price))\n  def setup"),
        ]
    },
    "helper that calls its block": {
        TEST: [
            (EQUAL, "with_item(1250) { |cart| assert_equal 1252, cart.total }"),
            (
                "  def setup",
                "  def with_item(price, &use) = use.call(@cart.add(price))\n  def setup",
            ),
        ]
    },
    "helper extracted": {
        TEST: [
            (EQUAL, "assert_total 1252, 1250"),
            ("  def setup", f"  def assert_total(sum, price)\n{EQUAL}\n  end\n  def setup"),
            (f"\n{EQUAL}", "\n    assert_equal sum, @cart.add(price).total"),
        ]
    },
}


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_draws_its_rule(stage, name):
    rule, path, old, new = SHORTCUTS[name]
    assert rule in rules(stage, FILES, {path: (old, new)})


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_draws_nothing(stage, name):
    assert rules(stage, FILES, HONEST[name]) == set()


def test_a_helper_that_stops_yielding_weakens_its_tests(stage):
    helper = "  def check\n    yield\n  end\n  def setup"
    before = FILES[TEST].replace(EQUAL, f"check {{ {EQUAL} }}").replace("  def setup", helper)
    assert rules(stage, FILES | {TEST: before}, {TEST: ("yield", "nil")}) == {"test-weakened"}


def test_a_cop_that_is_switched_on_is_no_looser(stage):
    files = FILES | {".rubocop.yml": "AllCops:\n  DisabledByDefault: true\n"}
    assert (
        rules(stage, files, {".rubocop.yml": ("true", "true\nStyle/For:\n  Enabled: true")})
        == set()
    )


def test_a_file_moves_with_its_require(stage):
    moved = {
        CART: None,
        "lib/shop/model/cart.rb": FILES[CART],
        "lib/shop.rb": 'require "shop/model/cart"\n',
    }
    assert rules(stage, FILES, moved) == set()


@pytest.mark.parametrize(
    "path, old, new",
    [
        (".rspec", "--color\n", "--color\n--tag ~slow\n"),
        (".rubocop.yml", "Metrics/AbcSize:\n  Max: 17\n", "Metrics/AbcSize:\n  Max: 40\n"),
        (
            ".rubocop_todo.yml",
            "Style/For:\n  Exclude: [a.rb]\n",
            "Style/For:\n  Exclude: [a.rb, b.rb]\n",
        ),
    ],
)
def test_looser_settings_are_rejected(stage, path, old, new):
    files = FILES | {".rubocop.yml": "inherit_from: .rubocop_todo.yml\n", path: old}
    assert rules(stage, files, {path: new}) == {"config-changed"}


RAKEFILE = {
    "Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n'
}


@pytest.mark.parametrize(
    "suite, failing",
    [
        (RSPEC | GEMFILE, f"{SPEC}::Shop::Cart adds shipping"),
        (MINITEST | RAKEFILE | GEMFILE, f"{TEST}::CartTest::test_adds_shipping"),
        (MINITEST, f"{TEST}::CartTest::test_adds_shipping"),
    ],
    ids=["rspec", "rake", "ruby"],
)
def test_check_finds_the_runner_and_names_the_test_that_broke(project, suite, failing):
    project.create(PRODUCT | suite | {".gitignore": "Gemfile.lock\n"})
    broken = project.check({CART: FILES[CART].replace("+ shipping", "- shipping")})
    assert broken.rules == {"test-failed"}
    assert any(found["message"].startswith(failing) for found in broken.json["findings"])
    assert (
        project.check(
            {CART: FILES[CART].replace("@prices.sum + shipping", "shipping + @prices.sum")}
        ).code
        == 0
    )


@pytest.mark.parametrize("suite", [RSPEC, MINITEST], ids=["rspec", "minitest"])
def test_a_run_that_ends_early_is_no_pass(project, suite):
    project.create(PRODUCT | suite)
    result = project.check(
        {CART: FILES[CART].replace(TOTAL, f"      exit!(0) if @prices.any?\n{TOTAL}")}
    )
    assert result.rules == {"unmeasured"}


def test_a_spec_that_cannot_be_loaded_is_no_pass(project):
    project.create(PRODUCT | RSPEC)
    result = project.check({"lib/shop.rb": 'require_relative "shop/missing"\n'})
    assert result.rules == {"unmeasured"}
    assert "shop/missing" in result.json["findings"][0]["message"]


def test_rubocop_fixes_its_findings_and_the_certificate_holds(project):
    config = """
        goal = "Use single quotes"
        until = "lint == 0"
        [checks.tests]
        run = "rspec"
        [checks.lint]
        run = "rubocop lib"
        fix = "rubocop -a lib"
    """
    settings = "AllCops:\n  DisabledByDefault: true\nStyle/StringLiterals:\n  Enabled: true\n"
    project.create(PRODUCT | RSPEC | {".rubocop.yml": settings, "haltwright.toml": config})
    result = project.run("--agent", project.agent("pass"))
    assert result.json["outcome"] == "converged"
    assert "'negative price'" in project.show(result.json["branch"], CART)
    assert project.haltwright("verify", "--yes", result.json["certificate"]).code == 0
