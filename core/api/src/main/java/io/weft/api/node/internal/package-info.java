/** What Weft's own node services use. It may change in any release. */
@NullMarked
package io.weft.api.node.internal;

import org.jspecify.annotations.NullMarked;
