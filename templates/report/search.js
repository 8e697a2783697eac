// Which rules a search means. "age = 30" finds those that a case with that value could meet.

function lets(passes, value) {
  if (passes.listed) return passes.listed.includes(value) !== passes.others;
  const number = passes.date ? Date.parse(value) / 864e5 : Number(value.replaceAll(",", ""));
  const below = passes.cuts.filter((cut) => Number(cut) < number || cut === "-inf").length;
  return passes.lowest === (below % 2 === 0);
}

function searchFor(text) {
  const tests = text.toLowerCase().split(/[;，；]|, /).map((piece) => {
    const [name, value] = piece.split("=").map((side) => side.trim());
    if (value && DATA.rules.some((rule) => Object.hasOwn(rule.passes, name))) {
      return (rule) => !Object.hasOwn(rule.passes, name) || lets(rule.passes[name], value);
    }
    const words = piece.split(/[\s=]+/);
    return (rule) => {
      rule.text ??= [rule.name, ...rule.when, rule.outcome, rule.comment].join(" ").toLowerCase();
      return words.every((word) => rule.text.includes(word));
    };
  });
  return (rule) => tests.every((test) => test(rule));
}
