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

// Marks the rule's leaf, and gives its card.
function chooseLeaf(rule) {
  $("drawing").querySelector(".chosen")?.classList.remove("chosen");
  const leaf = nodes.find((node) => node.rule === rule);
  const path = [];
  for (let node = leaf; node; node = nodes[node.parent]) path.unshift(node);
  path.forEach((node) => unfold(node));
  leaf?.card.classList.add("chosen");
  return leaf?.card;
}

// A few at a time, so that a click stays quick on a large tree.
function unfoldMore() {
  const isShown = (node) => node.parent === null || (nodes[node.parent].card?.ariaExpanded === "true" && isShown(nodes[node.parent]));
  const folded = nodes.filter((node) => node.card?.ariaExpanded === "false" && isShown(node));
  folded.sort((a, b) => a.depth - b.depth).slice(0, 24).forEach((node) => unfold(node));
}

let zoom = 1;
function zoomTo(value) {
  $("drawing").style.zoom = zoom = Math.min(2, Math.max(0.1, value));
  $("drawing").querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
const naturalSize = (side) => $("drawing").getBoundingClientRect()[side] / zoom;
const fitting = () => Math.min(1, ($("viewport").clientWidth - 30) / naturalSize("width"));
$("zoom-in").onclick = () => zoomTo(zoom * 1.25);
$("zoom-out").onclick = () => zoomTo(zoom / 1.25);
$("fit").onclick = () => zoomTo(fitting());
$("unfold").onclick = unfoldMore;
$("fold").onclick = () => unfoldTo(1);
const fitToPaper = () =>
  $("drawing").style.setProperty("--print-zoom", Math.min(1, 660 / naturalSize("width"), 880 / naturalSize("height")));
addEventListener("beforeprint", fitToPaper);

$("drawing").append(build(nodes[0]));
unfoldTo(Math.min((DATA.depth ?? 12) + (nodes[0].title === "first match"), 12));
zoomTo(Math.max(0.75, fitting()));
fitToPaper();

