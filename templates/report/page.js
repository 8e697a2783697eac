const $ = (id) => document.getElementById(id);
const body = $("table").tBodies[0];
const rows = [...body.rows];

// Users' text only ever enters the page as a text node.
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

// The table

const words = rows.map((row) => [...row.cells].slice(0, 3).map((cell) => cell.textContent).join(" ").toLowerCase());

function filter() {
  const wanted = $("find").value.toLowerCase().split(/\s+/);
  const outcome = $("outcome")?.value;
  rows.forEach((row, rule) => {
    const fits = wanted.every((word) => words[rule].includes(word));
    row.hidden = !fits || (Boolean(outcome) && row.cells[2].dataset.value !== outcome);
  });
  const count = rows.filter((row) => !row.hidden).length;
  $("shown").textContent = count < rows.length ? `${count} of ${rows.length} rules` : "";
}
$("find").oninput = filter;
if ($("outcome")) $("outcome").oninput = filter;

[...$("table").tHead.rows[0].cells].forEach((header, column, headers) => {
  header.onclick = () => {
    const before = header.getAttribute("aria-sort");
    const rises = before ? before === "descending" : column < 3;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", rises ? "ascending" : "descending");
    const keyed = rows.map((row) => [Number(row.cells[column].dataset.value) * (rises ? 1 : -1), row]);
    body.replaceChildren();
    for (const [, row] of keyed.sort((a, b) => a[0] - b[0])) body.append(row);
  };
});

// The tree. A branch is built when it is first unfolded.

const nodes = DATA.nodes;
nodes.forEach((node) => {
  node.children = [];
  node.depth = node.parent === null ? 0 : nodes[node.parent].depth + 1;
  nodes[node.parent]?.children.push(node);
});

function build(node) {
  node.card = element("button", "card", element("b", "", node.title), element("small", "", node.note));
  if (node.mix.length) {
    const parts = node.mix.map(([colour, count]) => {
      const part = element("i", "");
      Object.assign(part.style, { flex: count, background: colour });
      return part;
    });
    node.card.append(element("span", "mix", ...parts));
  }
  if (node.rule === null) {
    node.card.ariaExpanded = false;
    node.card.onclick = () => unfold(node, node.card.ariaExpanded === "false");
  } else {
    node.card.classList.add("leaf");
    node.card.style.setProperty("--colour", node.colour);
    node.card.onclick = () => showInTable(node.rule);
  }
  const edge = node.parent === null ? [] : [element("div", "edge", element("span", "", node.edge))];
  return (node.branch = element("div", "branch", ...edge, node.card));
}

function unfold(node, open = true) {
  if (node.rule !== null || !node.card) return;
  if (open && !node.box) node.branch.append((node.box = element("div", "branches", ...node.children.map(build))));
  if (node.box) node.box.hidden = !open;
  node.card.ariaExpanded = open;
}

const unfoldTo = (depth) => nodes.forEach((node) => unfold(node, node.depth < depth));

function choose(rule) {
  document.querySelectorAll(".chosen").forEach((other) => other.classList.remove("chosen"));
  rows[rule].classList.add("chosen");
  const leaf = nodes.find((node) => node.rule === rule);
  const path = [];
  for (let node = leaf; node; node = nodes[node.parent]) path.unshift(node);
  path.forEach((node) => unfold(node));
  leaf?.card.classList.add("chosen");
  return leaf?.card;
}

function reveal(target) {
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "center", inline: "nearest" });
}

function showInTable(rule) {
  choose(rule);
  if (rows[rule].hidden) {
    $("find").value = "";
    if ($("outcome")) $("outcome").value = "";
    filter();
  }
  reveal(rows[rule].querySelector("button"));
}

rows.forEach((row, rule) => (row.querySelector("button").onclick = () => reveal(choose(rule))));

let zoom = 1;
const zoomTo = (value) => ($("drawing").style.zoom = zoom = Math.min(2, Math.max(0.1, value)));
const naturalSize = (side) => $("drawing").getBoundingClientRect()[side] / zoom;
const fitting = () => Math.min(1, ($("viewport").clientWidth - 30) / naturalSize("width"));
$("zoom-in").onclick = () => zoomTo(zoom * 1.25);
$("zoom-out").onclick = () => zoomTo(zoom / 1.25);
$("fit").onclick = () => zoomTo(fitting());
$("unfold").onclick = () => unfoldTo(200);
$("fold").onclick = () => unfoldTo(1);
const fitToPaper = () =>
  $("drawing").style.setProperty("--print-zoom", Math.min(1, 690 / naturalSize("width"), 880 / naturalSize("height")));
addEventListener("beforeprint", fitToPaper);

$("drawing").append(build(nodes[0]));
unfoldTo(Math.min((DATA.depth ?? 12) + (nodes[0].title === "first match"), 12));
zoomTo(Math.max(0.75, fitting()));
fitToPaper();

// The form

function answer() {
  const values = [...$("form").querySelectorAll("input, select")].map((field) =>
    field.tagName === "SELECT" ? JSON.parse(field.value) : field.value.trim() || null);
  try {
    const name = model.predict_rule(Object.fromEntries(model.FEATURES.map((key, n) => [key, values[n]])));
    const rule = rows.findIndex((row) => row.dataset.name === name);
    const copies = (cell) => [...rows[rule].cells[cell].childNodes].map((child) => child.cloneNode(true));
    const link = element("a", "", `rule ${name}`);
    link.href = "#rules";
    link.onclick = (event) => (event.preventDefault(), showInTable(rule));
    $("answer").replaceChildren(element("b", "", ...copies(2)), " by ", link, element("div", "", ...copies(1)));
    return rule;
  } catch (error) {
    $("answer").textContent = error.message;
  }
}

if ($("form")) {
  $("form").oninput = () => {
    const rule = answer();
    if (rule !== undefined) choose(rule);
  };
  $("form").onsubmit = (event) => event.preventDefault();
  answer();
}
