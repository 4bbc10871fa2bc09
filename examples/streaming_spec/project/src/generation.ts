export type Listener = (chunk: string) => void;

export class Generation {
  private listener?: Listener;
  private cancelled = false;

  attach(listener: Listener): void {
    this.listener = listener;
  }

  detach(): void {
    this.cancelled = true;
  }

  emit(chunk: string): void {
    if (this.cancelled) return;
    this.listener?.(chunk);
  }
}
