// What the other scripts share.

const $ = (id) => document.getElementById(id);

// Users' text only ever enters the page as a text node.
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

function say(key, ...values) {
  let next = 0;
  return DATA.words[key].replace(/\{(\d?)\}/g, (_, place) => values[place === "" ? next++ : place]);
}

// Never rounded to all or to none.
function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share >= 0.9995 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function reveal(target) {
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "center", inline: "nearest" });
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
