package io.weft.sdk.internal;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.weft.protocol.master.MasterEvent;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Connects a master to the code that hosts it in the same JVM. The host's messages reach the master
 * on the master's own context.
 */
public final class MasterChannel {
  private final LongSupplier clock;
  private final boolean onAppBus;
  private final Consumer<Throwable> onFailure;
  private Consumer<Consumer<MasterSession>> dispatcher = action -> {};
  private @Nullable Context masterContext;

  /** Only touched on the master's context. */
  private boolean failed;

  /**
   * {@code onFailure} is called with the first exception that escapes the master, on the master's
   * context.
   */
  public MasterChannel(LongSupplier clock, boolean onAppBus, Consumer<Throwable> onFailure) {
    this.onAppBus = onAppBus;
    this.clock = clock;
    this.onFailure = onFailure;
  }

  public static MasterChannel of(Context context) {
    return requireNonNull(
        context.get(MasterChannel.class),
        "a master runs under 'master' in a spec, or through WeftClient");
  }

  /**
   * Wraps a master so that deploying it connects it to this channel. Use the channel only after the
   * deployment.
   */
  public Deployable host(Deployable master) {
    return new Deployable() {
      @Override
      public Future<?> deploy(Context context) throws Exception {
        masterContext = context;
        context.put(MasterChannel.class, MasterChannel.this);
        context.exceptionHandler(MasterChannel.this::fail);
        return master.deploy(context);
      }

      @Override
      public Future<?> undeploy(Context context) throws Exception {
        return master.undeploy(context);
      }
    };
  }

  public boolean isOnAppBus() {
    return onAppBus;
  }

  public long uptimeMillis() {
    return clock.getAsLong();
  }

  public void open(MasterSession session) {
    Context context = requireNonNull(masterContext);
    dispatcher =
        action ->
            context.runOnContext(
                now -> {
                  if (!failed) {
                    action.accept(session);
                  }
                });
  }

  public void connect(MasterSession.Connection connection) {
    dispatcher.accept(session -> session.connected(connection));
  }

  public void deliver(MasterEvent event) {
    dispatcher.accept(session -> session.receive(event));
  }

  private void fail(Throwable cause) {
    if (!failed) {
      failed = true;
      onFailure.accept(cause);
    }
  }
}
