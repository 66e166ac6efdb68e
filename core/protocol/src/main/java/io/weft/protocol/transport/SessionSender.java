package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.protocol.Loop;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Outbox;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends one direction of a session. Only one batch is in flight at a time, so batches grow by
 * themselves on a busy link. A batch without an answer is repeated, and after ten seconds the
 * session counts as broken. Use a sender only on its loop.
 */
public final class SessionSender<T> {
  public static final int CAPACITY = 100_000;
  private static final long REPEAT_MILLIS = 1500;

  /**
   * A late answer usually means an overloaded peer, and a new join would only add to its load. A
   * peer that has been replaced needs no timeout, since its successor makes itself known.
   */
  private static final long GIVE_UP_MILLIS = 10_000;

  private final Outbox<T> outbox;
  private final Loop loop;
  private final Transport transport;
  private final String address;
  private final Function<Outbox.Batch<T>, Frame> framing;
  private final Consumer<Throwable> onBroken;
  private Consumer<Duration> onAcknowledged = roundTrip -> {};
  private @Nullable ConcurrencyLimiter limiter;
  private Outbox.@Nullable Batch<T> inFlight;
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
      transmit();
    } else {
      limiter.submit(() -> transmit().otherwiseEmpty()).onFailure(this::fail);
    }
  }

  private Future<Frame> transmit() {
    if (closed) {
      return Future.succeededFuture();
    }
    Outbox.Batch<T> batch = outbox.oldest();
    long giveUpAtMillis = loop.uptimeMillis() + GIVE_UP_MILLIS;
    inFlight = batch;
    return request(batch, REPEAT_MILLIS).onFailure(lost -> repeat(batch, giveUpAtMillis));
  }

  /** The repeats overlap, so that the answer to any of them counts, however slow the peer is. */
  private void repeat(Outbox.Batch<T> batch, long giveUpAtMillis) {
    if (closed || !isInFlight(batch)) {
      return;
    }
    long leftMillis = giveUpAtMillis - loop.uptimeMillis();
    if (leftMillis > 0) {
      request(batch, leftMillis);
      loop.after(Math.min(leftMillis, REPEAT_MILLIS), () -> repeat(batch, giveUpAtMillis));
    } else {
      fail(new TimeoutException("no answer for " + GIVE_UP_MILLIS / 1000 + " s"));
    }
  }

  private Future<Frame> request(Outbox.Batch<T> batch, long timeoutMillis) {
    long requestedAtMillis = loop.uptimeMillis();
    sentAtMillis = requestedAtMillis;
    return transport
        .request(address, () -> framing.apply(batch), timeoutMillis)
        .onComplete(
            ack -> {
              if (isInFlight(batch)) {
                inFlight = null;
                onAcknowledged.accept(Duration.ofMillis(loop.uptimeMillis() - requestedAtMillis));
                outbox.acknowledge(batch);
                sending = false;
                start();
              }
            },
            cause -> {
              if (cause instanceof Refusal) {
                fail(cause);
              }
            });
  }

  @SuppressWarnings("ReferenceEquality") // Two heartbeats are equal, and are not the same batch.
  private boolean isInFlight(Outbox.Batch<T> batch) {
    return inFlight == batch;
  }

  private void fail(Throwable cause) {
    if (!closed) {
      closed = true;
      onBroken.accept(cause);
    }
  }
}
