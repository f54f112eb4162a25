// The photo at full size under Leaflet, its boxes, and a strip of crops for each taxon.
// An edit shows at once, and is sent again and again until the server says that it has it.
// A box is known by its corners, as in the record, so it stays the same box once it is saved.

const PICTURES = ["preview", "original", "heatmap"];
const CROPS_AT_FIRST = 20;
const CROP_PIXELS = 128;
const OUTLINES = [["solid", null], ["dashed", "7 5"], ["dotted", "1 5"]];

const at = (x, y) => [-y, x];
const corners = ([left, top, right, bottom]) => [at(left, top), at(right, bottom)];
const same = (one, other) => one.every((value, index) => Math.abs(value - other[index]) < 0.2);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const loaded = (element, parent) =>
  new Promise((resolve, reject) => parent.append(Object.assign(element, { onload: resolve, onerror: reject })));

class Viewer {
  constructor(root, { width, height }) {
    Object.assign(this, { root, width, height, pending: [], removed: [], hidden: new Set(), expanded: new Set() });
    this.stage = this.part(".stage");
    this.stage.style.aspectRatio = `${width} / ${height}`;
    this.whole = corners([0, 0, width, height]);
    this.map = L.map(this.stage, {
      crs: L.CRS.Simple, zoomSnap: 0, minZoom: -10, maxZoom: 4, maxBounds: this.whole, maxBoundsViscosity: 1,
      attributionControl: false, doubleClickZoom: false, keyboard: false, renderer: L.canvas({ tolerance: 4 }),
    });
    this.fit();
    // Under the boxes' pane, in this order.
    [this.preview, this.original, this.heatmap] = PICTURES.map((className, index) =>
      L.imageOverlay("", this.whole, { pane: "tilePane", zIndex: index + 1, className }));
    this.outlines = L.layerGroup().addTo(this.map);
    this.original.on("load", () => this.pressed || this.drawStrips());
    this.watcher = new ResizeObserver(() => this.fit());
    this.watcher.observe(this.stage);

    this.map.on("click", ({ latlng }) => (this.adding ? this.addAt(latlng.lng, -latlng.lat) : this.select(null)));
    this.part(".whole").onclick = () => this.fit();
    this.part(".add").onclick = () => ((this.adding = !this.adding), this.select(null));
    this.part(".remove").onclick = () => this.removeSelected();
    this.part(".undo").onclick = () => this.putBack();
    this.part("select").onchange = ({ target }) => (target.value ? this.name(target.value) : this.askForName());
    root.tabIndex = -1;
    root.style.outline = "none";
    root.onkeydown = (event) => {
      if (event.key === "Delete" || event.key === "Backspace") this.removeSelected();
      // Choosing a name with the keyboard must not set off the page's shortcuts.
      if (event.target.tagName === "SELECT") event.stopPropagation();
    };
    this.listeners = new AbortController();
    this.holdStillWhilePressed();
    this.delivery = new Delivery(root);
  }

  listen(target, type, listener) {
    target.addEventListener(type, listener, { capture: true, signal: this.listeners.signal });
  }

  // A redraw replaces handles and crops, which would end a drag or swallow a click that has begun.
  holdStillWhilePressed() {
    this.listen(this.root, "pointerdown", ({ target }) => (this.pressed = Boolean(target.closest(".handle, .strips"))));
    const release = () => this.pressed && setTimeout(() => ((this.pressed = false), this.draw()), 100);
    for (const type of ["pointerup", "pointercancel"]) this.listen(window, type, release);
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  fit() {
    this.map.invalidateSize({ animate: false });
    this.map.options.minZoom = -10;
    this.map.options.minZoom = this.map.getBoundsZoom(this.whole);
    this.map.fitBounds(this.whole, { animate: false });
  }

  update(data, tell) {
    Object.assign(this, { data, tell, taxa: new Map(data.taxa.map((taxon) => [taxon.id, taxon])) });
    this.pending = this.pending.filter((edit) => !data.saved.includes(edit.id));
    for (const layer of PICTURES) {
      if (!data[layer]) this[layer].remove();
      else if (this[layer].address !== data[layer] || !this.map.hasLayer(this[layer])) {
        this[layer].setUrl((this[layer].address = data[layer])).addTo(this.map);
      }
    }
    this.heatmap.setOpacity(data.opacity);
    this.newTaxon ??= data.taxa[0].id;
    if (this.part("select").length !== data.taxa.length + 1) {
      const listed = data.taxa.map(({ id, name }) => new Option(name, id));
      this.part("select").replaceChildren(new Option("Search, or add a name…", ""), ...listed);
    }
    if (this.asked && data.named?.asked === this.asked) {
      this.asked = null;
      this.name(data.named.taxon);
    }
    if (!this.pressed) this.draw();
    if (!this.pending.length) this.delivery.answered();
  }

  get boxes() {
    return this.pending.reduce((boxes, { action, taxon, was, xyxy = was }) => {
      const others = boxes.filter((box) => !same(box.xyxy, was ?? xyxy));
      return action === "remove" ? others : [...others, { taxon, xyxy }];
    }, this.data.boxes);
  }

  get selected() {
    return this.boxes.find((box) => this.isSelected(box));
  }

  isSelected(box) {
    return Boolean(this.selectedAt) && same(box.xyxy, this.selectedAt);
  }

  edit(change) {
    this.pending.push({ id: uniqueId(), ...change });
    this.delivery.send(() => this.tell("edits", [...this.pending]));
    this.draw();
  }

  addAt(x, y) {
    if (x < 0 || y < 0 || x > this.width || y > this.height) return;
    const sides = this.boxes.filter((box) => box.taxon === this.newTaxon)
      .map(({ xyxy }) => Math.max(xyxy[2] - xyxy[0], xyxy[3] - xyxy[1])).sort((a, b) => a - b);
    // As large as others of its kind, or else a fingertip on the screen.
    const half = (sides[sides.length >> 1] ?? 36 / 2 ** this.map.getZoom()) / 2;
    this.hidden.delete(this.newTaxon);
    this.edit({ action: "add", taxon: this.newTaxon, xyxy: this.inside([x - half, y - half, x + half, y + half]) });
  }

  inside([x1, y1, x2, y2]) {
    const between = (low, high, limit) => {
      const from = Math.max(0, Math.min(low, high, limit - 1));
      return [from, Math.min(limit, Math.max(low, high, from + 1))];
    };
    const [[left, right], [top, bottom]] = [between(x1, x2, this.width), between(y1, y2, this.height)];
    return [left, top, right, bottom];
  }

  name(taxon) {
    if (this.selected) this.edit({ action: "rename", was: this.selected.xyxy, taxon });
    else this.newTaxon = taxon;
  }

  // The page's own box knows every name and can add one. Its answer comes with a later update.
  askForName() {
    this.tell("asked", (this.asked = uniqueId()));
    this.draw();
  }

  removeSelected() {
    const { selected } = this;
    if (!selected) return;
    this.removed.push(selected);
    this.edit({ action: "remove", was: selected.xyxy });
  }

  putBack() {
    const { taxon, xyxy } = this.removed.pop();
    this.edit({ action: "add", taxon, xyxy });
  }

  select(box) {
    this.selectedAt = box?.xyxy;
    this.draw();
    if (box) this.root.focus({ preventScroll: true });
  }

  // Taxa of one role share its colour, so their outlines tell them apart.
  groups() {
    const used = {};
    const boxes = this.boxes;
    const taxa = [...new Set(boxes.map((box) => box.taxon))].sort().map((id) => this.taxa.get(id));
    return taxa.sort((one, other) => one.concern - other.concern).map((taxon) => {
      const nth = (used[taxon.colour] = (used[taxon.colour] ?? -1) + 1);
      const [border, dashArray] = OUTLINES[nth % OUTLINES.length];
      return { ...taxon, border, dashArray, boxes: boxes.filter((box) => box.taxon === taxon.id) };
    });
  }

  draw() {
    const { selected } = this;
    this.outlines.clearLayers();
    for (const { id, name, colour, dashArray, boxes } of this.groups()) {
      for (const box of this.hidden.has(id) ? [] : boxes) {
        const halo = { color: "#fff", weight: this.isSelected(box) ? 7 : 3.5, fill: false, interactive: false };
        const line = { color: colour, weight: 2, dashArray, fillOpacity: 0, interactive: !this.adding, bubblingMouseEvents: false };
        L.rectangle(corners(box.xyxy), halo).addTo(this.outlines);
        L.rectangle(corners(box.xyxy), line).addTo(this.outlines)
          .bindTooltip(() => make("span", {}, name), { direction: "top" })
          .on("click", () => this.select(box));
      }
    }
    if (selected) [0, 2].forEach((corner) => this.drawHandle(selected, corner));
    this.stage.classList.toggle("adding", Boolean(this.adding));
    this.part(".add").setAttribute("aria-pressed", Boolean(this.adding));
    this.part(".add").hidden = !this.data.editable;
    this.part(".remove").hidden = !selected;
    this.part(".undo").hidden = !this.removed.length;
    this.part("select").hidden = !selected && !this.adding;
    this.part("select").value = selected?.taxon ?? this.newTaxon;
    this.part(".hint").textContent =
      selected ? "Drag a corner to resize it." :
      this.adding ? "Click each insect that has no box." :
      this.boxes.length ? "Click a box to rename or remove it." : "Scroll or pinch to zoom.";
    this.drawStrips();
  }

  drawHandle(box, corner) {
    const icon = L.divIcon({ className: "handle", iconSize: [16, 16] });
    L.marker(at(box.xyxy[corner], box.xyxy[corner + 1]), { icon, draggable: true }).addTo(this.outlines)
      .on("dragend", ({ target }) => {
        const xyxy = [...box.xyxy];
        xyxy.splice(corner, 2, target.getLatLng().lng, -target.getLatLng().lat);
        this.selectedAt = this.inside(xyxy);
        this.edit({ action: "resize", was: box.xyxy, taxon: box.taxon, xyxy: this.selectedAt });
      });
  }

  drawStrips() {
    this.part(".strips").replaceChildren(...this.groups().map(({ id, name, colour, border, boxes }) => {
      const toggle = () => (this.hidden.delete(id) || this.hidden.add(id), this.draw());
      const shown = this.expanded.has(id) ? boxes : boxes.slice(0, CROPS_AT_FIRST);
      const more = make("button", { className: "more", onclick: () => (this.expanded.add(id), this.drawStrips()) },
        `${boxes.length - shown.length} more`);
      return make("div", { className: "strip" },
        make("label", { title: "Show these boxes" },
          make("input", { type: "checkbox", checked: !this.hidden.has(id), onchange: toggle }),
          make("span", { className: "swatch", style: `border-color: ${colour}; border-style: ${border}` }),
          `${name} · ${boxes.length}` + (id in this.data.typed ? ` boxed, but your typed ${this.data.typed[id]} counts` : "")),
        make("div", { className: "crops" }, ...shown.map((box) => this.crop(box, name)), shown.length < boxes.length ? more : ""));
    }));
  }

  crop(box, name) {
    const [left, top, right, bottom] = box.xyxy;
    const side = 1.4 * Math.max(right - left, bottom - top);
    const [x, y] = [(left + right - side) / 2, (top + bottom - side) / 2];
    const canvas = make("canvas", { width: CROP_PIXELS, height: CROP_PIXELS });
    const image = this.original.getElement();
    if (image?.complete && image.naturalWidth) {
      const scale = image.naturalWidth / this.width;
      canvas.getContext("2d").drawImage(image, x * scale, y * scale, side * scale, side * scale, 0, 0, CROP_PIXELS, CROP_PIXELS);
    }
    const onclick = () => {
      this.adding = false;
      this.map.fitBounds(corners([x - 2 * side, y - 2 * side, x + 3 * side, y + 3 * side]), { animate: false });
      this.select(box);
    };
    return make("button", { className: "crop", ariaLabel: `Crop: ${name}`, ariaPressed: this.isSelected(box), onclick }, canvas);
  }

  close() {
    this.listeners.abort();
    this.watcher.disconnect();
    this.map.remove();
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".viewer");
  window.leafletLoaded ??= loaded(make("script", { src: `${data.leaflet}/leaflet.js` }), document.head);
  root.ready ??= Promise.all([
    window.leafletLoaded,
    loaded(make("link", { rel: "stylesheet", href: `${data.leaflet}/leaflet.css` }), parentElement),
  ]).then(() => new Viewer(root, data));
  root.ready.then((viewer) => viewer.update(data, setTriggerValue));
  return () => root.ready.then((viewer) => root.isConnected || viewer.close());
}
