package io.weft.cli.terminal;

import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.TerminalSize;
import io.weft.protocol.logs.LogStream;
import io.weft.server.Teardown;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The user's terminal, while it stands in for one on a node. Every key, Ctrl-C too, is then read as
 * input. If standard input is no terminal, this class changes nothing.
 */
public final class RawTerminal implements AutoCloseable {

  private static final TerminalSize DEFAULT_SIZE = new TerminalSize(24, 80);

  /**
   * Undoes what a full-screen program leaves when it is cut off: colours, a hidden cursor, reports
   * of the mouse, bracketed paste, the keypad's mode and the second screen.
   */
  private static final String RESET =
      "\033[m\033[?25h\033[?1000l\033[?1002l\033[?1003l\033[?1006l\033[?2004l\033[?1l\033>\033[?1047l";

  private final boolean showsOutput;
  private @Nullable String savedSettings;
  private boolean programEnded;

  private RawTerminal(boolean showsOutput) {
    this.showsOutput = showsOutput;
  }

  /** Whether standard input is a terminal. */
  public static boolean isPresent() {
    return Stty.hasTerminal();
  }

  /** The type and the present size of the user's terminal. */
  public static ExecRequest.Terminal describe() throws IOException {
    String type = StringUtils.defaultIfEmpty(System.getenv("TERM"), "dumb");
    return new ExecRequest.Terminal(type, size());
  }

  /**
   * Switches to raw mode, until the result or the teardown is closed.
   *
   * @param onResize gets the present size, and later each new size on a thread of its own
   */
  public static RawTerminal enter(
      Terminal output, Teardown teardown, Consumer<TerminalSize> onResize) throws IOException {
    RawTerminal terminal = new RawTerminal(output.isInteractive(LogStream.STDOUT));
    if (Stty.hasTerminal()) {
      teardown.uninterrupted(() -> teardown.add(terminal).makeRaw());
      onWindowChange(() -> terminal.reportSize(onResize));
      terminal.reportSize(onResize);
    }
    return terminal;
  }

  /** Says that the program has ended by itself, and so has left the screen as it wants it. */
  public synchronized void markProgramEnded() {
    programEnded = true;
  }

  @Override
  public synchronized void close() throws IOException {
    String settings = savedSettings;
    savedSettings = null;
    if (settings != null) {
      Stty.run(settings);
      if (showsOutput && !programEnded) {
        System.out.println(RESET);
      }
    }
  }

  private synchronized RawTerminal makeRaw() throws IOException {
    savedSettings = Stty.run("-g");
    Stty.run("raw", "-echo", "-iexten");
    return this;
  }

  /** Sizes are read and reported in turn, so that the last report is the true one. */
  private synchronized void reportSize(Consumer<TerminalSize> onResize) {
    try {
      onResize.accept(size());
    } catch (IOException | Refusal gone) {
      // The terminal has hung up, which ends the command by a signal.
    }
  }

  private static TerminalSize size() throws IOException {
    String[] numbers = Stty.hasTerminal() ? Stty.run("size").split(" ", 2) : new String[0];
    return numbers.length < 2 || numbers[0].equals("0")
        ? DEFAULT_SIZE
        : new TerminalSize(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
  }

  /**
   * The JDK's only way to catch SIGWINCH draws a warning from the compiler, unless by reflection.
   */
  private static void onWindowChange(Runnable action) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      MethodHandle run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(action);
      signal
          .getMethod("handle", signal, handler)
          .invoke(
              null,
              signal.getConstructor(String.class).newInstance("WINCH"),
              MethodHandleProxies.asInterfaceInstance(
                  handler, MethodHandles.dropArguments(run, 0, signal)));
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(RawTerminal.class)
          .warn("this JVM cannot tell when the terminal is resized: {}", IoErrors.describe(e));
    }
  }
}
