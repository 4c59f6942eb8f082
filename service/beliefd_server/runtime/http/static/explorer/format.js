// Numbers as people read them. Protobuf's JSON leaves out zeros, and spells infinities as text.

/** As on the cards: never 0% for what is possible, or 100% for what is not certain. */
export function percentage(value = 0) {
  if (value > 0 && value < 0.001) return "<0.1%";
  if (value > 0.999 && value < 1 - 1e-12) return ">99.9%";
  return `${(100 * value).toFixed(value > 0 && value <= 0.999 ? 1 : 0)}%`;
}

export function number(value = 0, digits = 4) {
  value = Number(value);
  const size = Math.abs(value);
  if (size === Infinity) return value > 0 ? "∞" : "−∞";
  if (size && (size < 1e-4 || size >= 1e15)) return value.toExponential(digits - 1);
  const whole = Math.floor(Math.log10(size || 1)) + 1;
  const options = { maximumSignificantDigits: Math.min(Math.max(digits, whole), 21) };
  return (value || 0).toLocaleString("en", options).replace("-", "−");
}

/** The mean has as many digits as its deviation gives a meaning to. */
export function spread({ mean, variance }) {
  if (!variance) return number(mean, 12);
  const deviation = Math.sqrt(variance);
  const extra = Math.round(Math.log10(Math.min(Math.max(Math.abs(mean) / deviation, 1), 1e12)));
  return `${number(mean, 3 + extra)} ± ${number(deviation, 3)}`;
}

export const count = (amount, noun) =>
  `${number(amount)} ${noun}${Number(amount) === 1 ? "" : "s"}`;

export const listing = (words) => new Intl.ListFormat("en").format(words);

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

/** A server's message, which begins in lower case, as a sentence. */
export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/[^.?)]$/, "$&.");
