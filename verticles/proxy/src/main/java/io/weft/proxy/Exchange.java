package io.weft.proxy;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request and its reply. {@link Attempts} picks the instance, and every exchange ends in {@link
 * #end}. Nothing of a body is kept: it is not read until there is a connection to send it on.
 */
@SuppressWarnings(
    "FutureReturnValueIgnored") // A failed write closes its channel, which is noticed.
final class Exchange implements Transfer {
  /** The memory of an exchange and its connection to an instance, besides the request's head. */
  private static final int BASE_BYTES = 3 << 10;

  private final ClientHandler client;
  private final Connections connections;
  private final Request request;
  private final Flow toClient;

  /** A read that was under way when a connection was lost may still bring a part of the body. */
  private final List<HttpContent> waiting = new ArrayList<>();

  private @Nullable Attempts attempts;
  private @Nullable Flow toInstance;
  private @Nullable Channel instanceChannel;
  private int admittedBytes;
  private long lastProgress = System.nanoTime();
  private boolean requestEnded;
  private boolean repeatable;

  /** Whether the last head from the instance had a status of 1xx, so that another follows. */
  private boolean interim;

  private boolean upgrading;
  private boolean replyBegun;
  private boolean instanceKeepsAlive;
  private boolean ended;

  Exchange(ClientHandler client, Request request) {
    this.client = client;
    this.connections = client.connection.connections();
    this.request = request;
    this.requestEnded = !request.hasBody();
    this.repeatable = request.isIdempotent();
    this.toClient =
        new Flow(this::readInstance, request.isGrpc(), client.channel, client.connection);
  }

  void start() {
    client.connection.begin(this);
    client.setReading(false);
    ProxyError error = request.rejection();
    if (error == null) {
      error = route();
    }
    if (error != null) {
      fail(error);
    }
  }

  private @Nullable ProxyError route() {
    RouteTable routes = client.connection.listener().routes();
    RequestTarget target = request.target();
    Upstream upstream = routes.find(request.host(), target.path());
    if (upstream == null || client.connection.isClosing()) {
      return upstream == null
          ? new ProxyError(HttpResponseStatus.NOT_FOUND, "no service has this host and path")
          : ProxyError.unavailable("this connection is closing");
    }
    if (!target.loosePath().equals(target.path())
        && !upstream.equals(routes.find(request.host(), target.loosePath()))) {
      return ProxyError.badRequest("a server might read this path as that of another service");
    }
    int bytes = BASE_BYTES + request.headBytes();
    if (!connections.admit(client.connection.listener(), bytes)) {
      upstream.queue().meter().countRequest(true);
      return ProxyError.unavailable("the proxy has too many open requests");
    }
    admittedBytes = bytes;
    request.rewriteHeaders(client.connection.forwarding(), upstream.trusted());
    attempts = new Attempts(upstream, request, this);
    attempts.start();
    return null;
  }

  /** The memory that the request may come to take while it is held. */
  int heldBytes() {
    return BASE_BYTES + request.headBytes() + request.unreadBodyBytes(client.isStream());
  }

  /** Prepares for a long wait for an instance, and says whether there is memory for that. */
  boolean hold() {
    int more = heldBytes() - admittedBytes;
    if (!connections.admit(client.connection.listener(), more)) {
      return false;
    }
    admittedBytes += more;
    client.watchForClose();
    return true;
  }

  /** Sends the request's head to an instance, and lets the body follow. */
  void send(Channel channel) {
    Flow flow = new Flow(this::readClient, client.isStream(), channel, client.connection);
    instanceChannel = channel;
    toInstance = flow;
    ChannelFuture head = flow.write(request.toMessage(), 0);
    if (request.isGrpc()) {
      head.addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    }
    while (!waiting.isEmpty()) {
      onBody(waiting.remove(0));
    }
    flow.flush();
    readClient(!flow.isStalled());
  }

  void onBody(HttpContent content) {
    if (ended || requestEnded) {
      content.release();
    } else if (toInstance == null) {
      waiting.add(content);
    } else if (content.decoderResult().isFailure()) {
      content.release();
      fail(ProxyError.badRequest("the request's body is not valid HTTP"));
    } else {
      repeatable = false;
      lastProgress = System.nanoTime();
      if (content instanceof LastHttpContent last) {
        requestEnded = true;
        client.setReading(false);
        if (!last.trailingHeaders().isEmpty()) {
          ForwardingHeaders.removeClaims(last.trailingHeaders());
        }
      }
      toInstance.write(content, content.content().readableBytes());
      if (requestEnded) {
        flushBody();
      }
    }
  }

  void flushBody() {
    if (toInstance != null) {
      toInstance.flush();
    }
  }

  void onReply(HttpObject part) {
    if (part.decoderResult().isFailure()) {
      ReferenceCountUtil.release(part);
      if (part.decoderResult().cause() instanceof PrematureChannelClosureException) {
        onInstanceLost(null);
      } else {
        failByInstance("sent a reply that is not valid HTTP, or whose head is too large");
      }
    } else if (part instanceof HttpResponse head) {
      onReplyHead(head);
    } else if (interim) {
      ReferenceCountUtil.release(part);
      if (upgrading) {
        toClient.flush();
        requireNonNull(attempts).upgrade((Http1Handler) client);
        end(false);
        client.connection.end(this);
      }
    } else {
      HttpContent content = (HttpContent) part;
      checkGrpcStatus(
          content instanceof LastHttpContent last
              ? last.trailingHeaders()
              : EmptyHttpHeaders.INSTANCE);
      toClient.write(content, content.content().readableBytes());
      if (content instanceof LastHttpContent) {
        complete();
      }
    }
  }

  private void onReplyHead(HttpResponse head) {
    repeatable = false;
    HttpHeaders headers = head.headers();
    interim = head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
    upgrading = head.status().code() == HttpResponseStatus.SWITCHING_PROTOCOLS.code();
    boolean chunked = headers.contains(HttpHeaderNames.TRANSFER_ENCODING);
    if ((upgrading && !request.isWebSocket()) || (chunked && !HopByHop.isOnlyChunked(headers))) {
      ReferenceCountUtil.release(head);
      failByInstance("chose a protocol or a transfer coding that the proxy did not ask for");
      return;
    }
    if (!interim || upgrading) {
      requireNonNull(attempts).onAnswer();
      checkStatus(head.status());
      checkGrpcStatus(headers);
    }
    instanceKeepsAlive = HttpUtil.isKeepAlive(head);
    HopByHop.removeFrom(headers);
    if (chunked) {
      headers.remove(HttpHeaderNames.CONTENT_LENGTH);
    }
    if (interim) {
      passOnInterim(head);
    } else {
      beginReply(head.setProtocolVersion(HttpVersion.HTTP_1_1));
    }
  }

  private void checkStatus(HttpResponseStatus status) {
    if (attempts != null && status.codeClass() == HttpStatusClass.SERVER_ERROR) {
      attempts.onServerError();
    }
  }

  private void checkGrpcStatus(HttpHeaders headers) {
    if (request.isGrpc() && GrpcStatus.blamesServer(headers)) {
      requireNonNull(attempts).onServerError();
    }
  }

  private void passOnInterim(HttpResponse head) {
    lastProgress = System.nanoTime();
    if (upgrading) {
      HopByHop.addUpgrade(head.headers());
    }
    if (upgrading || !request.isVersion10()) {
      toClient.write(
          new DefaultFullHttpResponse(
              HttpVersion.HTTP_1_1,
              head.status(),
              Unpooled.EMPTY_BUFFER,
              head.headers(),
              EmptyHttpHeaders.INSTANCE),
          0);
    }
    ReferenceCountUtil.release(head);
  }

  private void beginReply(HttpResponse head) {
    replyBegun = true;
    client.frame(head, requestEnded);
    toClient.write(head, 0);
    if (head instanceof LastHttpContent) {
      complete();
    }
  }

  void flushReply() {
    toClient.flush();
  }

  /** The connection or the stream to the instance has closed before the reply's end. */
  void onInstanceLost(@Nullable Http2Error reset) {
    toInstance = null;
    client.setReading(false);
    if (reset != null && reset != Http2Error.NO_ERROR) {
      if (reset != Http2Error.CANCEL && reset != Http2Error.REFUSED_STREAM) {
        requireNonNull(attempts).onServerError();
      }
      // A gRPC client knows what each code means, and repeats a call that was refused.
      cutOff(reset);
    } else if (!repeatable || !requireNonNull(attempts).repeat()) {
      failByInstance("closed the connection before its reply was complete");
    }
  }

  void onClientLost() {
    end(false);
    client.connection.end(this);
  }

  /** Answers in the instance's place, or breaks off a reply that has begun. */
  void fail(ProxyError error) {
    if (ended) {
      return;
    }
    instanceKeepsAlive = false;
    checkStatus(error.status());
    if (!replyBegun) {
      beginReply(error.toReply(request));
    } else if (request.isGrpc()) {
      toClient.write(error.toTrailers(), 0);
      complete();
    } else {
      cutOff(Http2Error.INTERNAL_ERROR);
    }
  }

  /** A gRPC call has its own deadline, and its streams may rest for as long as they like. */
  @Override
  public void expire(long now) {
    if (attempts != null) {
      attempts.expire(now);
    }
    Limits limits = connections.limits();
    if ((ended || !request.isGrpc()) && toClient.isStalledFor(limits.silence(), now)) {
      toClient.abort();
    } else if (!request.isGrpc() && !replyBegun && toInstance != null) {
      boolean awaitsClient = !requestEnded && !toInstance.isStalled();
      if (awaitsClient && now - lastProgress > limits.silence().toNanos()) {
        fail(new ProxyError(HttpResponseStatus.REQUEST_TIMEOUT, "the request's body has stopped"));
      } else if (!awaitsClient && now - lastProgress > limits.reply().toNanos()) {
        fail(new ProxyError(HttpResponseStatus.GATEWAY_TIMEOUT, byInstance("took too long")));
      }
    }
  }

  private void failByInstance(String what) {
    fail(ProxyError.badGateway(byInstance(what)));
  }

  private String byInstance(String what) {
    return "an instance of " + requireNonNull(attempts).service() + " " + what;
  }

  private void complete() {
    // Flush first: the instance may be stopped as soon as it has no request.
    toClient.flush();
    end(instanceKeepsAlive && requestEnded && toInstance != null && !toInstance.isStalled());
    toClient.afterWrites(
        () -> {
          client.connection.end(this);
          client.onReplySent(requestEnded);
        });
  }

  private void cutOff(Http2Error reason) {
    end(false);
    toClient.afterWrites(
        () -> {
          client.connection.end(this);
          client.cutOff(reason);
        });
  }

  /** Frees the instance and the request's memory. The client may still be reading the reply. */
  private void end(boolean keepConnection) {
    if (!ended) {
      ended = true;
      client.detach();
      connections.release(client.connection.listener(), admittedBytes);
      waiting.forEach(HttpContent::release);
      waiting.clear();
      if (attempts != null) {
        attempts.end(keepConnection);
      }
    }
  }

  private void readClient(boolean reading) {
    if (!ended && !requestEnded && toInstance != null) {
      lastProgress = System.nanoTime();
      client.setReading(reading);
    }
  }

  private void readInstance(boolean reading) {
    if (!ended && instanceChannel != null) {
      instanceChannel.config().setAutoRead(reading);
    }
  }
}
