// The gains chart, with a cut-off that the reader moves.

const { flagged, caught, rate, label } = DATA.gains;
const point = (n) => [40 + 300 * flagged[n], 210 - 200 * caught[n]];

function moveCut() {
  const n = Number($("cut").value);
  const [x, y] = point(n);
  $("marker").setAttribute("transform", `translate(${x} ${y})`);
  const precision = percent(Math.min(1, (caught[n] * rate) / (flagged[n] || 1)));
  $("cut-says").textContent = $("cut").ariaValueText = say("cut", percent(flagged[n]), percent(caught[n]), label, precision, label);
}

$("curve").setAttribute("points", flagged.map((_, n) => point(n)).join(" "));
$("cut").max = flagged.length - 1;
$("cut").value = flagged.findIndex((share) => share >= 0.1);
$("cut").oninput = moveCut;
moveCut();
