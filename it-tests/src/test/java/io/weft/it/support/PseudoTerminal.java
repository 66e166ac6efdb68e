package io.weft.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.stream.Stream;

/** A {@code weft} command on a real terminal of 24 rows and 80 columns, which Python provides. */
public record PseudoTerminal(Running driver) {

  /**
   * Copies the screen to standard output, and takes orders on standard input. At the end, it says
   * on standard error whether the terminal has its first settings.
   */
  private static final String DRIVER =
      """
      import fcntl, os, pty, select, struct, sys, termios
      master, slave = pty.openpty()
      def resize(rows, columns):
          fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack('4H', rows, columns, 0, 0))
      resize(24, 80)
      before = termios.tcgetattr(slave)
      pid = os.fork()
      if pid == 0:
          os.setsid()
          fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
          for stream in range(3):
              os.dup2(slave, stream)
          os.execve(sys.argv[1], sys.argv[1:], dict(os.environ, TERM='vt220'))
      orders, ended = open(0, 'rb', 0), 0
      while True:
          if not ended:
              ended, status = os.waitpid(pid, os.WNOHANG)
          ready = select.select([master, orders], [], [], 0.05)[0]
          if master in ready:
              sys.stdout.buffer.write(os.read(master, 65536))
              sys.stdout.flush()
          elif ended:
              break
          if orders in ready:
              verb, *words = orders.readline().decode().split()
              if verb == 'type':
                  os.write(master, bytes.fromhex(words[0]))
              elif verb == 'resize':
                  resize(*map(int, words))
      print('restored' if termios.tcgetattr(slave) == before else 'changed', file=sys.stderr)
      sys.exit(os.waitstatus_to_exitcode(status))
      """;

  public static PseudoTerminal start(Weft weft, String... args) {
    String python = Needs.program("python3").toString();
    String launcher = weft.distribution.resolve("bin/weft").toString();
    return new PseudoTerminal(
        weft.exec(
            Stream.concat(Stream.of(python, "-c", DRIVER, launcher), Stream.of(args))
                .toArray(String[]::new)));
  }

  public PseudoTerminal type(String keys) {
    return order("type " + HexFormat.of().formatHex(keys.getBytes(UTF_8)));
  }

  public PseudoTerminal resize(int rows, int columns) {
    return order("resize " + rows + " " + columns);
  }

  /** Signals the command, as {@code kill} in another window would. */
  public PseudoTerminal signal(String name) {
    Processes.signal(driver.process().children().findFirst().orElseThrow().pid(), name);
    return this;
  }

  /** Waits until the terminal has shown this text. */
  public PseudoTerminal awaitText(String text) {
    Eventually.holds(() -> assertThat(driver.out()).as("%s", driver).contains(text));
    return this;
  }

  /** Checks the command's status, and that the terminal has its settings back. */
  public PseudoTerminal exitsWith(int code) {
    assertThat(driver.exitsWith(code).err()).isEqualTo("restored\n");
    return this;
  }

  private PseudoTerminal order(String line) {
    try {
      driver.process().getOutputStream().write((line + "\n").getBytes(UTF_8));
      driver.process().getOutputStream().flush();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
