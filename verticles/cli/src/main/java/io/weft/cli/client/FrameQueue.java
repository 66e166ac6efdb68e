package io.weft.cli.client;

import io.vertx.core.buffer.Buffer;
import io.weft.protocol.exec.ExecFrame;

/**
 * Passes frames between threads. They wait as bytes, since as objects a window's worth of one-byte
 * frames would take hundreds of megabytes.
 */
final class FrameQueue {

  private Buffer arriving = Buffer.buffer();
  private Buffer leaving = Buffer.buffer();
  private int position;

  synchronized void add(ExecFrame frame) {
    Buffer message = frame.encode();
    arriving.appendUnsignedShort(message.length()).appendBuffer(message);
    notifyAll();
  }

  /** Waits for the next frame. Only one thread may call this. */
  synchronized ExecFrame take() throws InterruptedException {
    if (position == leaving.length()) {
      while (arriving.length() == 0) {
        wait();
      }
      leaving = arriving;
      arriving = Buffer.buffer();
      position = 0;
    }
    int start = position + Short.BYTES;
    position = start + leaving.getUnsignedShort(position);
    return ExecFrame.decode(leaving.slice(start, position));
  }
}
