"""What tokens cost, in US dollars."""

from collections.abc import Mapping
from functools import lru_cache

from course_lib.models.types import PERSON, Usage

# Dollars for a million input tokens and for a million output tokens, by model name.
Prices = Mapping[str, tuple[float, float]]

# Invented, like the models that they belong to.
FAKE_PRICES: Prices = {"fake": (1, 4), "fake-cheap": (1, 4), "fake-strong": (15, 60)}
# What genai-prices calls each provider.
_PRICE_LISTS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "gemini": "google",
    "openrouter": "openrouter",
}


def check_prices(prices: Prices) -> None:
    for name, price in prices.items():
        match price:
            case (int() | float(), int() | float()) if all(dollars >= 0 for dollars in price):
                continue
        raise ValueError(
            f"The price of {name!r} must be two numbers, not {price!r}: dollars for a million "
            "input tokens and for a million output tokens, as in (1.0, 4.0)."
        )


def price_of(usage: Usage, model_name: str, source: str, prices: Prices | None) -> float:
    own = (prices or {}).get(model_name) or FAKE_PRICES.get(model_name)
    if own is None and source == PERSON:  # so that you can play an agent with a cost limit
        own = FAKE_PRICES["fake"]
    if own is None:
        return _published_price(model_name, source, usage.input_tokens, usage.output_tokens)
    input_price, output_price = own
    return (usage.input_tokens * input_price + usage.output_tokens * output_price) / 1_000_000


@lru_cache(maxsize=4096)
def _published_price(model_name: str, source: str, input_tokens: int, output_tokens: int) -> float:
    import genai_prices

    usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        if source == "ollama":  # A hosted model of the same name says nothing about your laptop.
            raise LookupError
        price_list = _PRICE_LISTS.get(source)
        return float(genai_prices.calc_price(usage, model_name, provider_id=price_list).total_price)
    except LookupError:
        raise LookupError(
            f"No price is known for the model {model_name!r}. Give your own, in dollars for a "
            f"million input and output tokens: prices={{{model_name!r}: (1.0, 4.0)}}."
        ) from None
