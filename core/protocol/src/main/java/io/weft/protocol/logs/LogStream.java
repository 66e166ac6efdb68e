package io.weft.protocol.logs;

import io.weft.api.Usage;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** A container's standard output or standard error. */
public enum LogStream {
  STDOUT,
  STDERR;

  public static Optional<LogStream> parse(String text) {
    return Stream.of(values()).filter(stream -> stream.toString().equals(text)).findFirst();
  }

  public long lengthIn(Usage usage) {
    return this == STDOUT ? usage.stdoutBytes() : usage.stderrBytes();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
