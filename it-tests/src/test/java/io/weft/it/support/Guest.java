package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** A freshly booted host with a kernel and a systemd of its own. {@code boot.sh} describes it. */
public final class Guest implements AutoCloseable {
  /** The guest has one cpu, and each of its system calls costs the host several. */
  public static final Duration PATIENCE = Duration.ofMinutes(5);

  private final Weft host = new Weft("weft-guest-");
  private final Running kernel;

  public Guest(String... kernelOptions) throws IOException {
    Files.createDirectory(host.path("exchange"));
    List<String> command = new ArrayList<>();
    command.add(Weft.PROJECT.resolve("it-tests/src/test/guest/boot.sh").toString());
    command.addAll(List.of(System.getProperty("java.home"), Weft.DISTRIBUTION.toString()));
    command.addAll(List.of(kernelOptions));
    kernel = host.exec(command.toArray(String[]::new));
  }

  public static void checkNeeds() {
    List.of("linux.uml", "busybox", "systemctl", "dbus-daemon", "perl").forEach(Needs::program);
    Needs.that(
        Files.exists(Path.of("/usr/lib/systemd/user/dbus.socket")), "needs dbus-user-session");
  }

  /** Runs a script as root. Each of its commands must succeed. Returns both streams, stripped. */
  public String sh(String script) {
    return ask("script", script);
  }

  /** Sends an HTTP request from inside the guest. It must succeed. Returns the reply's body. */
  public String http(String method, String url, String tokenFile, String body) {
    return ask(
        "request", "%s %s %s %s\n%s".formatted(method, url, tokenFile, UUID.randomUUID(), body));
  }

  /** Returns the file's path in the guest. */
  public String write(String name, String content) {
    host.write("exchange/" + name, content);
    return "/exchange/" + name;
  }

  /** Logs the user in, runs the script, and logs out. */
  public String login(String user, String script) {
    return sh("runuser -l " + user + " -c 'sh -es' <" + write("login", script));
  }

  /** Returns once the old system has ended. The next script waits for the new one. */
  public void reboot() throws IOException {
    String before = kernel.out();
    send("script", "systemctl reboot; sleep infinity");
    Eventually.holds(
        PATIENCE,
        () -> assertThat(kernel.out().substring(before.length())).contains("Restarting system"));
  }

  @Override
  public void close() throws IOException {
    host.close();
  }

  private String ask(String kind, String text) {
    try {
      send(kind, text);
      Path status = host.path("exchange/status");
      Eventually.holds(
          PATIENCE,
          () -> assertThat(Files.exists(status) || !kernel.process().isAlive()).as(text).isTrue());
      assertThat(status).as("the guest has ended: %s", kernel).exists();
      String output = Files.readString(host.path("exchange/output")).strip();
      assertThat(Files.readString(status)).as("%s\n%s", text, output).isEqualTo("0\n");
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** {@code commands.pl} describes the kinds. */
  private void send(String kind, String text) throws IOException {
    Files.deleteIfExists(host.path("exchange/status"));
    Files.move(host.write("draft", text), host.path("exchange/next-" + kind));
  }
}
