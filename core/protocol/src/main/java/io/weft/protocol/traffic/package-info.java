/**
 * What proxies and verticles measure, and report to the ResourceManager. Begin with {@link
 * io.weft.protocol.traffic.Traffic}.
 */
@NullMarked
package io.weft.protocol.traffic;

import org.jspecify.annotations.NullMarked;
