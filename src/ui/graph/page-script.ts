import { METRICS } from './cards.js';

/** Runs in the browser. Text from the graph reaches the page only through `textContent`. */
export const PAGE_SCRIPT = `
const byId = (id) => document.getElementById(id);
const { nodes, bundles, width, height } = JSON.parse(byId('data').textContent);
const [canvas, scene, panel, search] = ['canvas', 'scene', 'panel', 'search'].map(byId);
const LISTED = 300;
const rows = [];
const arrows = [];
for (const row of scene.querySelectorAll('.node')) rows[row.dataset.node] = row;
for (const arrow of scene.querySelectorAll('.edge')) arrows[arrow.dataset.bundle] = arrow;
const edges = bundles.flatMap((bundle, index) => bundle.map((edge) => ({ ...edge, arrow: arrows[index] })));

// The cards are sized for Helvetica, and a machine that lacks it may put a wider font in its place.
const ruler = document.createElement('canvas').getContext('2d');
ruler.font = '13px ' + getComputedStyle(document.body).fontFamily;
for (const name of scene.querySelectorAll('.node text')) {
  const room = name.previousSibling.getAttribute('width') - ${2 * METRICS.padding};
  if (ruler.measureText(name.textContent).width <= room) continue;
  name.setAttribute('textLength', room);
  name.setAttribute('lengthAdjust', 'spacingAndGlyphs');
}

let view = { x: 0, y: 0, scale: 1 };
function move(x, y, scale) {
  view = { x, y, scale };
  scene.setAttribute('transform', 'translate(' + x + ',' + y + ') scale(' + scale + ')');
}
function fittingScale() {
  const box = canvas.getBoundingClientRect();
  return Math.min(1.3, box.width / (width + 40), box.height / (height + 40));
}
function fit() {
  const box = canvas.getBoundingClientRect();
  const scale = fittingScale();
  move((box.width - width * scale) / 2, (box.height - height * scale) / 2, scale);
}
function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(4, Math.max(fittingScale() / 2, view.scale * factor));
  move(x - ((x - view.x) * scale) / view.scale, y - ((y - view.y) * scale) / view.scale, scale);
}
function centre(index) {
  if (view.scale < 1) zoom(1 / view.scale);
  const [box, row] = [canvas, rows[index]].map((element) => element.getBoundingClientRect());
  const x = view.x + box.x + box.width / 2 - row.x - row.width / 2;
  move(x, view.y + box.y + box.height / 2 - row.y - row.height / 2, view.scale);
}

let marked = [];
function mark(element, name) {
  element.classList.add(name);
  marked.push([element, name]);
}
function light(index, name) {
  mark(rows[index], name);
  mark(rows[index].parentNode, 'lit');
  mark(canvas, 'focused');
}
function clear() {
  for (const [element, name] of marked) element.classList.remove(name);
  marked = [];
  panel.hidden = true;
  panel.replaceChildren();
}
function add(parent, tag, text = '', className = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}
function link(parent, index) {
  add(parent, 'button', nodes[index].id).onclick = () => {
    showNode(index);
    centre(index);
  };
}
function list(title, shown, ends) {
  if (shown.length > 0) add(panel, 'h3', title + ' (' + shown.length + ')');
  for (const edge of shown) {
    mark(edge.arrow, 'lit');
    for (const end of ends) light(edge[end], 'near');
  }
  for (const edge of shown.slice(0, LISTED)) {
    const entry = add(panel, 'section');
    link(add(entry, 'p'), edge[ends[0]]);
    if (ends[1]) link(add(entry, 'p', edge.dropped ? 'does not wait for ' : 'waits for '), edge[ends[1]]);
    add(entry, 'p', edge.label);
    add(entry, 'p', edge.terms, 'faint');
  }
  if (shown.length > LISTED) add(panel, 'p', 'and ' + (shown.length - LISTED) + ' more; kplan why lists all', 'faint');
  panel.hidden = false;
}
function showNode(index) {
  clear();
  light(index, 'chosen');
  add(panel, 'h2', nodes[index].id);
  add(panel, 'p', nodes[index].about, 'faint');
  const own = edges.filter((edge) => edge.dependent === index || edge.prerequisite === index);
  list('Waits for', own.filter((edge) => !edge.dropped && edge.dependent === index), ['prerequisite']);
  list('Needed by', own.filter((edge) => !edge.dropped && edge.prerequisite === index), ['dependent']);
  list('Dropped, since they would close a loop', own.filter((edge) => edge.dropped), ['dependent', 'prerequisite']);
  const covered = rows[index].getBoundingClientRect().right + 20 - canvas.getBoundingClientRect().right;
  if (covered > 0) move(view.x - covered, view.y, view.scale);
}
function showArrow(arrow) {
  clear();
  const own = edges.filter((edge) => edge.arrow === arrow);
  list(own[0].dropped ? 'Dropped, since they would close a loop' : 'Reasons', own, ['dependent', 'prerequisite']);
}

let matches = [];
let nextMatch = 0;
function find() {
  clear();
  const words = search.value.toLowerCase().split(' ').filter(Boolean);
  const isMatch = (index) => words.every((word) => nodes[index].id.toLowerCase().includes(word));
  matches = words.length > 0 ? [...nodes.keys()].filter(isMatch) : [];
  nextMatch = 0;
  for (const index of matches) light(index, 'match');
  const hint = matches.length > 0 ? '; Enter steps through them' : '';
  byId('found').textContent = words.length > 0 ? matches.length + ' found' + hint : '';
}
search.oninput = find;
search.onkeydown = (event) => {
  if (event.key !== 'Enter' || matches.length === 0) return;
  const index = matches[nextMatch++ % matches.length];
  showNode(index);
  centre(index);
};
onkeydown = (event) => {
  if (event.key === 'Escape') {
    search.value = '';
    find();
  } else if (event.key === '/' && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
};

let press;
canvas.onpointerdown = (event) => {
  if (event.button === 0) press = { x: event.clientX, y: event.clientY, view, target: event.target, dragged: false };
};
onpointermove = (event) => {
  if (!press) return;
  const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
  press.dragged ||= Math.hypot(dx, dy) > 4;
  if (press.dragged) move(press.view.x + dx, press.view.y + dy, view.scale);
};
onpointerup = () => {
  const target = press && !press.dragged && press.target;
  press = undefined;
  if (!target) return;
  const row = target.closest('.node') ?? target.closest('.card')?.querySelector('.node');
  if (row) showNode(Number(row.dataset.node));
  else if (target.closest('.edge')) showArrow(target.closest('.edge'));
  else find();
};
canvas.addEventListener('wheel', (event) => {
  event.preventDefault();
  const box = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.clientX - box.x, event.clientY - box.y);
}, { passive: false });
byId('zoom-in').onclick = () => zoom(1.4);
byId('zoom-out').onclick = () => zoom(1 / 1.4);
byId('fit').onclick = fit;
byId('quiet').onchange = (event) => canvas.classList.toggle('all-edges', event.target.checked);
fit();
`;
