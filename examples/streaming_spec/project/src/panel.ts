import { Generation } from "./generation";

export class Panel {
  text = "";

  constructor(private readonly generation: Generation) {}

  open(): void {
    this.generation.attach((chunk) => (this.text += chunk));
  }

  close(): void {
    this.generation.detach();
  }
}
