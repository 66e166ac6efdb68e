package io.weft.nm.launch;

import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetSocket;
import io.vertx.core.parsetools.RecordParser;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes a session's frames between a WebSocket and the container's supervisor, where {@code
 * session.pl} does the work. Closing either connection closes the other.
 */
public final class ExecSession {

  /** On the supervisor's socket, a frame's type is followed by its length in two bytes. */
  private static final int HEADER_BYTES = 3;

  private final NetSocket supervisor;
  private final RecordParser parser;
  private final Promise<Void> ended = Promise.promise();

  /** The type of the frame whose payload comes next, or null if a header comes next. */
  private ExecFrame.@Nullable Type arriving;

  ExecSession(NetSocket supervisor) {
    this.supervisor = supervisor;
    this.parser = RecordParser.newFixed(HEADER_BYTES);
    supervisor.handler(parser).exceptionHandler(cause -> close()).endHandler(ended::tryComplete);
  }

  public void serve(ExecSocket client) {
    parser.handler(record -> fromSupervisor(record, client));
    supervisor.drainHandler(drained -> client.resume());
    ended.future().onComplete(done -> client.fail("the container has ended"));
    client.closed().onComplete(done -> close());
    client.onFrame(
        first -> {
          supervisor.write(Spawner.encode(fieldsOf(first.request())));
          client.onFrame(frame -> toSupervisor(frame, client));
        });
  }

  /** Kills the command, if it runs. */
  public void close() {
    supervisor.close();
  }

  private static List<String> fieldsOf(ExecRequest request) {
    List<String> fields = new ArrayList<>();
    request.command().forEach(word -> fields.add("arg=" + word));
    ExecRequest.Terminal terminal = request.terminal();
    if (terminal != null) {
      fields.add("term=" + terminal.type());
      fields.add("rows=" + terminal.size().rows());
      fields.add("columns=" + terminal.size().columns());
    }
    return fields;
  }

  private void toSupervisor(ExecFrame frame, ExecSocket client) {
    supervisor.write(
        Buffer.buffer(HEADER_BYTES + frame.payload().length())
            .appendByte(frame.type().code())
            .appendUnsignedShort(frame.payload().length())
            .appendBuffer(frame.payload()));
    if (supervisor.writeQueueFull() && !ended.future().isComplete()) {
      client.pause();
    }
  }

  /** No frame from the supervisor is empty. */
  private void fromSupervisor(Buffer record, ExecSocket client) {
    if (arriving == null) {
      arriving = ExecFrame.Type.of(record.getByte(0));
      parser.fixedSizeMode(record.getUnsignedShort(1));
    } else {
      ExecFrame frame = new ExecFrame(arriving, record);
      arriving = null;
      parser.fixedSizeMode(HEADER_BYTES);
      client.send(frame, supervisor::pause, supervisor::resume);
    }
  }
}
