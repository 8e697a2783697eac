// Trying a case, with the model's own JavaScript export.

const fields = [...$("form").querySelectorAll("input, select")];
const UNSEEN = "\u0000";

function reasonsOfSum(row) {
  const lines = model.predict_lines(row).split(",").filter(Boolean).map((line) => DATA.card[line]);
  const score = model.predict_scores(row).map((each) => Number(each.toPrecision(5))).join(", ");
  const items = lines.map(([, when, points]) => element("li", "", `${when}: ${points}`));
  return [` ${say("score")} ${score}`, element("ul", "", ...items)];
}

function reasonsOfRule(rule) {
  const link = element("a", "", `${say("rule")} ${rule.name}`);
  link.href = "#rules";
  link.onclick = (event) => (event.preventDefault(), showInTable(rule.position));
  return [` ${say("by")} `, link, element("p", "", rule.when.join(say("and")) || say("other_cases"))];
}

function answer() {
  const values = fields.map((field) => (field.tagName === "SELECT" ? JSON.parse(field.value) : field.value.trim() || null));
  const row = Object.fromEntries(model.FEATURES.map((name, n) => [name, values[n]]));
  try {
    const [name, outcome] = [model.predict_rule(row), model.predict(row)];
    const rule = DATA.rules.find((each) => each.name === name);
    const standIns = fields.map((field, n) => (values[n] === null ? field.dataset.blank : values[n] === UNSEEN && field.dataset.unseen));
    $("answer").replaceChildren(
      element("b", "", rule?.outcome ?? String(typeof outcome === "number" ? Number(outcome.toPrecision(6)) : outcome)),
      ...(rule ? reasonsOfRule(rule) : reasonsOfSum(row)),
      ...standIns.filter(Boolean).map((text) => element("p", "hint", text)),
    );
    return rule;
  } catch (error) {
    $("answer").textContent = error.message;
  }
}

$("form").oninput = () => {
  const rule = answer();
  if (rule) chooseRule(rule.position);
  if (rule && DATA.nodes.length) chooseLeaf(rule.position);
};
$("form").onsubmit = (event) => event.preventDefault();
answer();
