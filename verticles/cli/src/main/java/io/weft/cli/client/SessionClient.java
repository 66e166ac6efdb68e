package io.weft.cli.client;

import io.vertx.core.buffer.Buffer;
import io.weft.api.Refusal;
import io.weft.cli.terminal.BlockingInput;
import io.weft.cli.terminal.RawTerminal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.protocol.logs.LogStream;
import io.weft.server.Teardown;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.Semaphore;

/**
 * Connects this command's standard streams to a session in a container. The calling thread prints,
 * and a second thread reads the input, so neither a full pipe nor an idle one blocks the event
 * loop.
 */
public final class SessionClient {

  /** How much output may be on its way. */
  private static final int WINDOW_BYTES = 2 << 20;

  /** After Ctrl-C, a terminal still shows all that is on its way. */
  private static final int TERMINAL_WINDOW_BYTES = 128 << 10;

  /** The credit that was given bounds this queue. */
  private final FrameQueue received = new FrameQueue();

  private final Semaphore inputCredit = new Semaphore(0);
  private final FileChannel input = new FileInputStream(FileDescriptor.in).getChannel();
  private final ExecSocket socket;
  private final Terminal terminal;

  public SessionClient(ExecSocket socket, Terminal terminal) {
    this.socket = socket;
    this.terminal = terminal;
  }

  /** Returns the command's exit code. Any other end of the session is a {@link Refusal}. */
  public int run(ExecRequest request, Teardown teardown) throws IOException, InterruptedException {
    // Closing the channel ends a blocked read, for which the exiting JVM would otherwise wait.
    teardown.add(input);
    teardown.add(socket::abort);
    socket.onFrame(this::receive);
    socket
        .closed()
        .onComplete(
            gone ->
                received.add(
                    ExecFrame.error(
                        "lost the connection to the cluster, or the token has ended; the command does not outlive it")));
    socket.send(ExecFrame.start(request));
    if (request.terminal() == null) {
      return relay(WINDOW_BYTES);
    }
    try (RawTerminal raw =
        RawTerminal.enter(terminal, teardown, size -> socket.send(ExecFrame.resize(size)))) {
      int code = relay(TERMINAL_WINDOW_BYTES);
      raw.markProgramEnded();
      return code;
    }
  }

  private void receive(ExecFrame frame) {
    if (frame.type() == ExecFrame.Type.CREDIT) {
      inputCredit.release(frame.payload().getInt(0));
    } else {
      received.add(frame);
    }
  }

  private int relay(int windowBytes) throws InterruptedException {
    socket.send(ExecFrame.credit(windowBytes));
    Thread reader = new Thread(this::sendInput, "weft-session-input");
    reader.setDaemon(true);
    reader.start();
    int printed = 0;
    while (true) {
      ExecFrame frame = received.take();
      switch (frame.type()) {
        case STDOUT -> terminal.write(LogStream.STDOUT, frame.payload().getBytes());
        case STDERR -> terminal.write(LogStream.STDERR, frame.payload().getBytes());
        case EXIT -> {
          return frame.payload().getUnsignedByte(0);
        }
        default -> throw Refusal.failed(frame.payload().toString());
      }
      printed += frame.payload().length();
      if (printed >= windowBytes / 4) {
        socket.send(ExecFrame.credit(printed));
        printed = 0;
      }
    }
  }

  /** An input that fails must not look like one that has ended, so it ends the session. */
  private void sendInput() {
    ByteBuffer bytes = ByteBuffer.allocate(ExecFrame.MAX_PAYLOAD_BYTES);
    try {
      while (BlockingInput.read(input, bytes.clear(), RawTerminal.isPresent()) > 0) {
        inputCredit.acquireUninterruptibly(bytes.position());
        byte[] payload = Arrays.copyOf(bytes.array(), bytes.position());
        socket.send(new ExecFrame(ExecFrame.Type.STDIN, Buffer.buffer(payload)));
      }
      socket.send(new ExecFrame(ExecFrame.Type.STDIN_END, Buffer.buffer()));
    } catch (IOException e) {
      received.add(ExecFrame.error("cannot read standard input: " + IoErrors.cause(e)));
    }
  }
}
