/** What the gateway and its node service both use. Of Weft, it sees only the public API. */
@NullMarked
package io.weft.yarn.shared;

import org.jspecify.annotations.NullMarked;
