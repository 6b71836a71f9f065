// The map of an address space: one line of addresses, wrapped over a few rows at one scale.
"use strict";

const KEYS = "ABCDEFGH";
const ROW_HEIGHT = 26;
const ROW_PITCH = 32;

class AddressMap {
  constructor(figure) {
    this.content = contentOf(figure);
    const { pieces, gap, edge, request } = this.content;
    this.rows = pieces.offset.length > 120 ? 6 : pieces.offset.length > 16 ? 3 : 1;
    this.chosen = -1;
    this.holder = null;
    this.area = element("div.rows", {
      tabindex: 0,
      role: "application",
      "aria-label": `${figure.ariaLabel}. Arrow keys move from block to block.`,
    });
    this.asked = element("div.asked");
    this.readout = element("figcaption.readout", { "aria-live": "polite" });
    const key = (kind, text, sign = "") => element("span", {}, element(`span.${kind}`, {}, sign), text);
    const legend = [key("cell.h0", "Live, lettered by holder", "A"), key("cell.idle", gap), key("edge", edge)];
    figure.append(element("div.legend", {}, ...legend), this.area, request ? this.asked : "", this.readout);
    this.choose(-1);
    this.area.addEventListener("keydown", (event) => {
      const next = moved(event, this.chosen, pieces.offset.length);
      if (next !== undefined) this.choose(next);
    });
    this.area.addEventListener("pointerover", (event) => this.choose(Number(event.target.dataset.piece ?? -1)));
    this.area.addEventListener("pointerleave", () => this.choose(-1));
    this.keys = all("button.key", figure.parentElement);
    for (const button of this.keys) button.addEventListener("click", () => this.pick(Number(button.dataset.holder)));
  }

  // The stretches of a range, one in each row that it crosses, in pixels.
  *stretches(offset, bytes) {
    const scale = (this.width * this.rows) / this.content.span;
    const end = (offset + bytes) * scale;
    let start = offset * scale;
    do {
      const row = Math.min(Math.floor(start / this.width + 1e-9), this.rows - 1);
      const stop = row === this.rows - 1 ? end : Math.min(end, (row + 1) * this.width);
      yield { left: start - row * this.width, top: row * ROW_PITCH, width: stop - start };
      start = stop;
    } while (end - start > 0.01);
  }

  box(spec, { left, top, width }, attributes = {}, text = "") {
    const made = element(spec, attributes, text);
    made.style.cssText = `left:${left}px;top:${top}px;width:${Math.max(width, 1)}px;height:${ROW_HEIGHT}px`;
    return made;
  }

  draw(width) {
    const { span, starts, pieces, keys, request } = this.content;
    this.width = width;
    const boxes = [...this.stretches(0, span)].map((place) => this.box("span.idle", place));
    pieces.offset.forEach((offset, index) => {
      const holder = pieces.holder[index];
      const key = keys[holder];
      const full = pieces.bytes[index] / pieces.span[index];
      for (const place of this.stretches(offset, pieces.span[index])) {
        const spec = `span.piece.h${key ?? "x"}${place.width > 4 ? ".parted" : ""}${place.width < 15 ? ".narrow" : ""}`;
        const letter = place.width > 9 ? (KEYS[key] ?? "") : "";
        const box = this.box(spec, place, { "data-piece": index, "data-holder": holder }, letter);
        if (full < 0.95) box.style.clipPath = `inset(${(1 - full) * 100}% 0 0 0)`; // small blocks, with gaps
        boxes.push(box);
      }
    });
    for (const start of starts) {
      const [place] = this.stretches(start, 0);
      boxes.push(this.box("span.edge", { ...place, width: starts.length > 100 ? 1 : 2 }));
    }
    this.area.style.height = `${this.rows * ROW_PITCH}px`;
    this.area.replaceChildren(...boxes);
    if (request) this.drawRequest();
    this.mark();
  }

  drawRequest() {
    const rows = (this.content.request / this.content.span) * this.rows;
    const outline = element("span.outline");
    outline.style.width = `${Math.max(Math.min(rows, 1) * this.width, 3)}px`;
    const scale = rows > 1 ? `, would take ${+rows.toFixed(1)} such rows` : ", at the same scale";
    this.asked.replaceChildren(outline, element("span", {}, `The refused request, ${size(this.content.request)}${scale}`));
  }

  mark() {
    for (const box of all(".piece", this.area)) {
      box.classList.toggle("current", Number(box.dataset.piece) === this.chosen);
      box.classList.toggle("dim", this.holder !== null && Number(box.dataset.holder) !== this.holder);
    }
  }

  pick(holder) {
    this.holder = this.holder === holder ? null : holder;
    for (const key of this.keys) key.setAttribute("aria-pressed", Number(key.dataset.holder) === this.holder);
    this.mark();
  }

  choose(index) {
    const { pieces, names } = this.content;
    this.chosen = index;
    this.mark();
    this.readout.classList.toggle("hint", index < 0);
    if (index < 0) {
      this.readout.textContent = "Point or use \u2190 \u2192 to read a block. Choose a letter below to see one holder alone.";
      return;
    }
    const [count, name] = [pieces.count[index], names[pieces.holder[index]] ?? "other stacks"];
    const what = count > 1 ? `in ${grouped(count)} blocks, mostly from` : "from";
    this.readout.textContent = `${pieces.address[index]}  \u00b7  ${size(pieces.bytes[index])} ${what} ${name}`;
  }
}

for (const figure of all("figure.map")) {
  let map;
  onWidth(figure, (width) => (map ??= new AddressMap(figure)).draw(width));
}
