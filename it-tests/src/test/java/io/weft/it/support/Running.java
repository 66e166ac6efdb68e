package io.weft.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;

/** A process that a test started, with its outputs in files. */
public record Running(Process process, Path stdout, Path stderr) {
  public String out() {
    return read(stdout);
  }

  public String err() {
    return read(stderr);
  }

  public Running finish() {
    return finish(Eventually.PATIENCE);
  }

  public Running finish(Duration patience) {
    process.onExit().completeOnTimeout(process, patience.toSeconds(), TimeUnit.SECONDS).join();
    assertThat(process.isAlive()).as("still running: %s", this).isFalse();
    return this;
  }

  public Running exitsWith(int code) {
    assertThat(finish().process.exitValue()).as("the status of %s", this).isEqualTo(code);
    return this;
  }

  /** Checks for an error of one line with these words, and for no result. */
  public void refuses(int code, String... words) {
    exitsWith(code);
    assertThat(err())
        .startsWith("weft: ")
        .contains(words)
        .hasLineCount(1)
        .doesNotContain("Exception");
    assertThat(out()).isEmpty();
  }

  /** Returns what follows {@code ready} on a daemon's first line. */
  public String awaitReady() {
    Eventually.holds(
        () -> assertThat(out().endsWith("\n") || !process.isAlive()).as("%s", this).isTrue());
    assertThat(out()).as("%s", this).startsWith("ready ");
    return out().substring("ready ".length()).strip();
  }

  public Running signal(String name) {
    Processes.signal(process.pid(), name);
    return this;
  }

  @Override
  public String toString() {
    return "process "
        + process.pid()
        + "\n--- stdout\n"
        + StringUtils.right(out(), 6000)
        + "\n--- stderr\n"
        + StringUtils.right(err(), 6000);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
