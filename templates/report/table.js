// The table of rules. It draws one page at a time, and all of them for printing.

const PAGE = 25;
const rules = DATA.rules.map((rule, position) => Object.assign(rule, { position, size: rule.when.length }));
const headings = [...$("table").tHead.rows[0].cells];
// The column of names is as wide as the longest, within reason, so that no word breaks.
$("table").style.setProperty("--name", `${rules.reduce((most, rule) => Math.min(Math.max(most, rule.name.length), 14), 0) + 3}ch`);
const view = { key: "position", rises: true, first: 0, chosen: null };

function listedRules() {
  const [fits, outcome] = [searchFor($("find").value), $("outcome")?.value];
  const kept = rules.filter((rule) => fits(rule) && (!outcome || String(rule.order) === outcome));
  return kept.sort((a, b) => ((a[view.key] ?? -1) - (b[view.key] ?? -1)) * (view.rises ? 1 : -1));
}

function measureCell(rule, { key, label }) {
  const value = rule[key];
  const text = value === null ? "–" : key === "rows" ? value.toLocaleString("en") : key === "lift" ? `${value.toFixed(1)}×` : percent(value);
  const cell = element("td", "measure", text);
  cell.dataset.label = label;
  return cell;
}

function conditionsCell(rule, features) {
  const cell = element("td", "when");
  if (features) {
    const line = element("div", "aligned", ...features.map((name) => element("span", "", Object.hasOwn(rule.cells, name) ? rule.cells[name] : "")));
    cell.append(line, rule.also.join(say("and")));
  } else {
    cell.append(rule.when.join(say("and")) || element("em", "", say("other_cases")));
  }
  if (rule.mix.length) cell.append(element("p", "hint", `${say("mix")}: ${rule.mix.join(", ")}`));
  if (rule.comment) cell.append(element("p", "hint", rule.comment));
  return cell;
}

function rowOf(rule, features) {
  const button = element("button", "", rule.name);
  button.onclick = () => {
    chooseRule(rule.position);
    if (DATA.nodes.length) reveal(chooseLeaf(rule.position));
  };
  const swatch = element("i", "swatch");
  swatch.style.background = rule.colour;
  const measures = headings.slice(3).map((heading) => measureCell(rule, heading.dataset));
  const cells = [element("th", "", button), conditionsCell(rule, features), element("td", "then", swatch, rule.outcome)];
  cells[0].scope = "row";
  return element("tr", rule.position === view.chosen ? "chosen" : "", ...cells, ...measures);
}

function drawTable(size = PAGE) {
  const listed = listedRules();
  const page = listed.slice(view.first, view.first + size);
  const features = $("aligned").checked && [...new Set(page.flatMap((rule) => Object.keys(rule.cells)))];
  $("features").replaceChildren(...(features || []).map((name) => element("span", "", name)));
  $("table").style.setProperty("--features", features.length || 0);
  $("table").tBodies[0].replaceChildren(...page.map((rule) => rowOf(rule, features)));
  $("shown").textContent = say("showing", Math.min(view.first + 1, listed.length), view.first + page.length, listed.length);
  $("previous").disabled = !view.first;
  $("next").disabled = view.first + size >= listed.length;
  $("previous").hidden = $("next").hidden = listed.length <= PAGE;
}

function turnTo(first, size) {
  view.first = first;
  drawTable(size);
}

function chooseRule(position) {
  view.chosen = position;
  drawTable();
}

function showInTable(position) {
  if (!listedRules().includes(rules[position])) {
    $("find").value = "";
    if ($("outcome")) $("outcome").value = "";
  }
  view.first = Math.floor(listedRules().indexOf(rules[position]) / PAGE) * PAGE;
  chooseRule(position);
  if (DATA.nodes.length) chooseLeaf(position);
  reveal($("table").querySelector(".chosen button"));
}

headings.forEach((heading, column) => {
  heading.querySelector("button").onclick = () => {
    view.rises = view.key === heading.dataset.key ? !view.rises : column < 3;
    view.key = heading.dataset.key;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", view.rises ? "ascending" : "descending");
    turnTo(0);
  };
});
for (const id of ["find", "outcome", "aligned"]) $(id)?.addEventListener("input", () => turnTo(0));
$("previous").onclick = () => turnTo(view.first - PAGE);
$("next").onclick = () => turnTo(view.first + PAGE);
addEventListener("beforeprint", () => turnTo(0, rules.length));
addEventListener("afterprint", () => turnTo(0));
drawTable();
