# What call.pl and serve.pl say to each other, over a Unix socket.
#
# These files are Perl because Debian, Ubuntu and macOS always have it, it starts several times faster than Node,
# and unlike Node or a shell it can hand an open file to another process. They need no modules.
package Wire;
use strict;

# Loading the Socket and Config modules for these would take three quarters of the time that a command costs.
our ($AF_UNIX, $AF_INET, $SOCK_STREAM, $SHUT_WR) = (1, 2, 1, 1);
our ($AF_INET6, $SOL_SOCKET, $SCM_RIGHTS) = (10, 1, 1);    # Used on Linux only.
my ($EINTR, $EAGAIN) = (4, $^O eq 'linux' ? 11 : 35);

# Each connection opens with the command's key, the caller's process id, and what the connection carries:
# a stream (0, 1 or 2), or the request, whose streams are either copied or handed over.
our ($GREETING, $GREETING_BYTES) = ('a32 N C', 37);
our ($COPIED, $HANDED) = (3, 4);

# Linux's system calls, by the processor that Perl's own ELF header names. Empty elsewhere.
my %BY_PROCESSOR = (
  62  => { sendmsg => 46,  recvmsg => 47,  prctl => 157, setns => 308 },    # x86-64
  183 => { sendmsg => 211, recvmsg => 212, prctl => 167, setns => 268 },    # arm64
);
our %SYSCALL;
if ($^O eq 'linux' and open my $perl, '<', $^X) {
  %SYSCALL = %{ $BY_PROCESSOR{ unpack 'x18 v', read_exactly($perl, 20) } // {} };
}

my $MOST_LIST_BYTES = 16 << 20;

sub unix_address {
  my ($path) = @_;
  return pack $^O eq 'linux' ? 'S Z108' : 'x C Z104', $AF_UNIX, $path;
}

sub dial {
  my ($path) = @_;
  socket(my $socket, $AF_UNIX, $SOCK_STREAM, 0) or return;
  return connect($socket, unix_address($path)) ? $socket : undef;
}

# Those of the handles that can be read, waiting for `$seconds` or, given undef, for ever. A signal ends the wait.
sub readable {
  my ($seconds, @handles) = @_;
  my $bits = '';
  vec($bits, fileno $_, 1) = 1 for @handles;
  return if select($bits, undef, undef, $seconds) <= 0;
  return grep { vec($bits, fileno $_, 1) } @handles;
}

sub write_all {
  my ($to, $bytes) = @_;
  while (length $bytes) {
    vec(my $bits = '', fileno $to, 1) = 1;
    select undef, $bits, undef, undef;    # A caller's output may be one that does not block.
    my $written = syswrite $to, $bytes;
    return 0 unless defined $written || $! == $EINTR || $! == $EAGAIN;
    substr($bytes, 0, $written // 0) = '';
  }
  return 1;
}

# Undefined if the other end closes first.
sub read_exactly {
  my ($from, $count) = @_;
  my $bytes = '';
  while (length $bytes < $count) { sysread($from, $bytes, $count - length $bytes, length $bytes) or return }
  return $bytes;
}

# Copies what there is to read, and is false once either end has closed.
sub copy_some {
  my ($from, $to) = @_;
  my $bytes;
  return sysread($from, $bytes, 65536) && write_all($to, $bytes);
}

# A list is its size in bytes, then each item followed by NUL.
sub write_list {
  my ($to, @items) = @_;
  return write_all($to, pack 'N/a*', pack '(Z*)*', @items);
}

sub read_list {
  my ($from) = @_;
  my $size = unpack 'N', read_exactly($from, 4) // return;
  return if $size > $MOST_LIST_BYTES;
  return unpack '(Z*)*', read_exactly($from, $size) // return;
}

# Linux's struct cmsghdr, with three descriptors.
my ($RIGHTS, $RIGHTS_BYTES) = ('Q i i i3 x4', 28);

sub hand_over_streams {
  my ($socket) = @_;
  my $rights = pack $RIGHTS, $RIGHTS_BYTES, $SOL_SOCKET, $SCM_RIGHTS, 0, 1, 2;
  return exchange('sendmsg', $socket, \$rights);
}

sub take_streams {
  my ($socket) = @_;
  my $rights = pack $RIGHTS;
  exchange('recvmsg', $socket, \$rights) or return;
  my ($bytes, undef, undef, @descriptors) = unpack $RIGHTS, $rights;
  return if $bytes != $RIGHTS_BYTES;
  return map { open(my $stream, $_ ? '>&=' : '<&=', $descriptors[$_]) or return; $stream } 0 .. 2;
}

# Sends or receives one byte with `$rights` attached, by way of a struct iovec and a struct msghdr.
sub exchange {
  my ($call, $socket, $rights) = @_;
  my $byte = pack 'x';
  my $vector = pack 'P Q', $byte, 1;
  my $message = pack 'x16 P Q P Q x8', $vector, 1, $$rights, length $$rights;
  return syscall($SYSCALL{$call}, fileno $socket, $message, 0) == 1;
}

1;
