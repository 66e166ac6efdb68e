package io.weft.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the log to standard error. Logback is set up in code, since parsing a file would slow every
 * command. {@code WEFT_LOG=debug} shows everything, from the libraries too.
 */
public final class Logging extends ContextAwareBase implements Configurator {
  private static final @Nullable Level LEVEL_OVERRIDE =
      Level.toLevel(System.getenv("WEFT_LOG"), null);

  /** This logger warns of blocked threads, which in a command only means that the host is busy. */
  private static final String VERTX_IMPL = "io.vertx.core.impl";

  private static volatile boolean daemon;

  /** Switches to a daemon's log, which has times, routine events and stack traces. */
  public static void forDaemon() {
    daemon = true;
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    context.getLogger("io.weft").setLevel(requireNonNullElse(LEVEL_OVERRIDE, Level.INFO));
    context.getLogger(VERTX_IMPL).setLevel(requireNonNullElse(LEVEL_OVERRIDE, Level.WARN));
  }

  @Override
  public ExecutionStatus configure(LoggerContext context) {
    LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
    encoder.setCharset(UTF_8);
    encoder.setLayout(new Lines());
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(context);
    console.setTarget("System.err");
    console.setEncoder(encoder);
    console.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
    context
        .getLogger(Logger.ROOT_LOGGER_NAME)
        .setLevel(requireNonNullElse(LEVEL_OVERRIDE, Level.WARN));
    // These libraries warn of events that Weft handles, and reports in its own words.
    for (String library :
        List.of(
            VERTX_IMPL,
            "com.hazelcast",
            "io.microraft",
            "io.vertx.core.eventbus",
            "io.vertx.core.http.impl.HttpClientConnection",
            "io.vertx.spi.cluster",
            "io.netty",
            "org.apache.hadoop",
            "SecurityLogger")) {
      context.getLogger(library).setLevel(requireNonNullElse(LEVEL_OVERRIDE, Level.ERROR));
    }
    // These classes log each time that another daemon goes away. The failed call reports that too.
    for (String library :
        List.of(
            "io.vertx.spi.cluster.hazelcast.HazelcastClusterManager",
            "io.vertx.core.http.impl.HttpClientRequestImpl",
            "io.vertx.core.http.impl.HttpClientResponseImpl",
            "io.vertx.core.net.impl.ConnectionBase")) {
      context.getLogger(library).setLevel(requireNonNullElse(LEVEL_OVERRIDE, Level.OFF));
    }
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  private static final class Lines extends LayoutBase<ILoggingEvent> {
    @Override
    public String doLayout(ILoggingEvent event) {
      String message = Terminal.printable(String.valueOf(event.getFormattedMessage()));
      if (!daemon && LEVEL_OVERRIDE == null) {
        return "weft: " + message + "\n";
      }
      return Instant.ofEpochMilli(event.getTimeStamp())
          + " "
          + event.getLevel()
          + " "
          + message
          + "\n"
          + ThrowableProxyUtil.asString(event.getThrowableProxy());
    }
  }
}
