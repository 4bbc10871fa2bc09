"""What tokens cost, by the price list that genai-prices ships. Nothing is fetched."""

from haltwright.agents.base import Cost


def priced(model: str, *, fresh: int, output: int, cached: int = 0, written: int = 0) -> Cost:
    """`fresh` input excludes what was read from the cache (`cached`) or `written` to it."""
    tokens = fresh + output + cached + written
    if not tokens:
        return Cost()
    from genai_prices import Usage, calc_price  # slow to import

    usage = Usage(
        input_tokens=fresh + cached + written,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        output_tokens=output,
    )
    try:
        return Cost(float(calc_price(usage, model.rpartition("/")[2]).total_price), tokens)
    except (LookupError, ValueError):
        return Cost(None, tokens)
