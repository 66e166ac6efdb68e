package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.protocol.Loop;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Outbox;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends one direction of a session. Only one batch is in flight at a time, so batches grow by
 * themselves on a busy link. A lost batch is repeated a few times, and then the session counts as
 * broken. Use a sender only on its loop.
 */
public final class SessionSender<T> {
  public static final int CAPACITY = 100_000;
  private static final int MAX_TRIES = 3;
  private static final long REPLY_TIMEOUT_MILLIS = 1500;

  private final Outbox<T> outbox;
  private final Loop loop;
  private final Transport transport;
  private final String address;
  private final Function<Outbox.Batch<T>, Frame> framing;
  private final Consumer<Throwable> onBroken;
  private Consumer<Duration> onAcknowledged = roundTrip -> {};
  private @Nullable ConcurrencyLimiter limiter;
  private long sentAtMillis;
  private boolean started;
  private boolean sending;
  private boolean closed;

  /**
   * Makes a sender that only collects messages until {@link #start} is called. {@code framing} may
   * run on any thread.
   */
  public SessionSender(
      Loop loop,
      Transport transport,
      String address,
      Outbox<T> outbox,
      Function<Outbox.Batch<T>, Frame> framing,
      Consumer<Throwable> onBroken) {
    this.loop = loop;
    this.transport = transport;
    this.address = address;
    this.outbox = outbox;
    this.framing = framing;
    this.onBroken = onBroken;
  }

  /** Reports for each acknowledged batch how long ago it was sent. */
  public void onAcknowledged(Consumer<Duration> listener) {
    onAcknowledged = listener;
  }

  /** Makes each batch wait for a permit from a shared limiter. Messages collect meanwhile. */
  public void useLimiter(ConcurrencyLimiter shared) {
    limiter = shared;
  }

  public long millisSinceSent() {
    return loop.uptimeMillis() - sentAtMillis;
  }

  public void start() {
    started = true;
    if (!outbox.isEmpty()) {
      flush();
    }
  }

  public void send(T message) {
    if (closed) {
      return;
    }
    if (outbox.offer(message)) {
      flush();
    } else {
      overflow();
    }
  }

  /** Estimates the heap that the unacknowledged messages take. */
  public long bytes() {
    return outbox.bytes();
  }

  /** Breaks the session, because too many messages wait in it. */
  public void overflow() {
    fail(Refusal.unavailable(Sizes.format(bytes()) + " of messages are unacknowledged"));
  }

  /** Sends the waiting messages, or an empty batch as a heartbeat, unless a batch is in flight. */
  public void flush() {
    if (started && !sending && !closed) {
      sending = true;
      // Send in the loop's next turn, so that the messages of one decision travel together.
      loop.execute(this::sendBatch);
    }
  }

  public void close() {
    closed = true;
  }

  private void sendBatch() {
    if (limiter == null) {
      transmit(1);
    } else {
      limiter.submit(() -> transmit(1).otherwiseEmpty()).onFailure(this::fail);
    }
  }

  private Future<Frame> transmit(int attempt) {
    if (closed) {
      return Future.succeededFuture();
    }
    Outbox.Batch<T> batch = outbox.oldest();
    sentAtMillis = loop.uptimeMillis();
    return transport
        .request(address, () -> framing.apply(batch), REPLY_TIMEOUT_MILLIS)
        .onComplete(
            ack -> {
              onAcknowledged.accept(Duration.ofMillis(millisSinceSent()));
              outbox.acknowledge(batch);
              sending = false;
              start();
            },
            cause -> {
              if (cause instanceof Refusal || attempt == MAX_TRIES) {
                fail(cause);
              } else {
                transmit(attempt + 1);
              }
            });
  }

  private void fail(Throwable cause) {
    if (!closed) {
      closed = true;
      onBroken.accept(cause);
    }
  }
}
