package io.weft.protocol.exec;

/** A terminal's size in characters. Zero means that it is not known. */
public record TerminalSize(int rows, int columns) {

  private static final int MAX = 65_535;

  public TerminalSize {
    if (Math.min(rows, columns) < 0 || Math.max(rows, columns) > MAX) {
      throw new IllegalArgumentException("a terminal has 0 to " + MAX + " rows and columns");
    }
  }
}
