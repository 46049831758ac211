// Tells the type checker about the page around the scripts. Browsers never load this file.

/** An element that a script looks up. The templates decide its kind, so it may be any of those that the scripts use. */
interface PageElement
  extends HTMLElement,
    Pick<HTMLInputElement, "checked" | "defaultValue" | "disabled" | "value">,
    Pick<HTMLFormElement, "reset">,
    Pick<HTMLTemplateElement, "content">,
    Pick<HTMLAnchorElement, "hash" | "href">,
    Pick<HTMLTableElement, "tBodies" | "tHead"> {
  readonly children: HTMLCollectionOf<PageElement>;
  readonly control: PageElement;
  readonly elements: Record<string, PageElement>;
}

interface Document {
  getElementById(id: string): PageElement;
}

interface Element {
  closest(selector: string): PageElement;
}

interface ParentNode {
  querySelector(selector: string): PageElement;
  querySelectorAll(selector: string): NodeListOf<PageElement>;
}

interface DocumentEventMap {
  uploadpassed: CustomEvent;
}

/** viewer.js is no module, so that a replay can be one file. It leaves these for the pages that embed it. */
interface Window {
  TrashPandasPlayback: any;
  TrashPandasTable: any;
}
