package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cli.terminal.Terminal;
import io.weft.protocol.logs.LogStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Keeps what a command does with its terminal, in order. */
public final class RecordingTerminal extends Terminal {
  public static final String UNWATCHED = "(the reader is no longer watched)";

  private final List<String> events = new ArrayList<>();

  public RecordingTerminal() {
    super(Set.of());
  }

  public List<String> events() {
    return events;
  }

  @Override
  public void result(String text) {
    events.add(text);
  }

  @Override
  public void write(LogStream stream, byte[] bytes) {
    events.add(new String(bytes, UTF_8).strip());
  }

  @Override
  public void progress(String bar, Supplier<String> text) {
    events.add(text.get());
  }

  @Override
  public void stopWatchingReader() {
    events.add(UNWATCHED);
  }
}
