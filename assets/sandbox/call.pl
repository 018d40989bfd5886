# Stands in for a command that runs in an enclosure. The launcher and every shim end up here:
#   call.pl DOOR KEY_FILE hand|copy FOLDER ARGS...
use strict;

my ($door, $key_file, $streams, @request) = @ARGV;
my @FORWARDED = qw(HUP INT QUIT TERM USR1 USR2 ALRM WINCH);

chdir $door or fail('it has been closed');    # A socket's path may be only about 100 bytes long.
require './Wire.pm';
open(my $file, '<', $key_file) or fail('it has been closed');
my $key = <$file>;

my ($control, %outputs);
$streams eq 'hand' && %Wire::SYSCALL ? hand_over_streams() : copy_streams();
Wire::write_list($control, @request);
$SIG{$_} = sub { syswrite $control, pack 'A8', $_[0] } for @FORWARDED;
end_as(wait_for_status());

sub fail {
  print STDERR "The sandbox could not run the command: $_[0]\n";
  exit 125;
}

sub connection {
  my ($carries) = @_;
  my $socket = Wire::dial('socket') // ring() // fail('it has stopped');
  Wire::write_all($socket, pack $Wire::GREETING, $key, $$, $carries);
  return $socket;
}

# The first caller has the enclosure started. The answer is empty, or says what went wrong.
sub ring {
  my $bell = Wire::dial('bell') // fail('it has been closed');
  my $problem = join '', <$bell>;
  fail($problem) if length $problem;
  return Wire::dial('socket');
}

# The command gets the caller's own streams, so it takes only the input that it reads, as if it ran here.
sub hand_over_streams {
  $control = connection($Wire::HANDED);
  Wire::hand_over_streams($control) or fail("its streams could not be handed over ($!)");
  open STDIN, '<', '/dev/null';
  open STDOUT, '>', '/dev/null';
}

sub copy_streams {
  my $input = connection(0);
  unless (fork // fail($!)) {
    close STDOUT;
    close STDERR;
    # The socket becomes readable only when the command's side has closed it.
    until (grep { $_ == $input } Wire::readable(undef, \*STDIN, $input)) { Wire::copy_some(\*STDIN, $input) or last }
    exit;
  }
  close $input;
  # One connection for both outputs keeps their order, where they go to one place.
  my $together = "@{[ (stat STDOUT)[0, 1] ]}" eq "@{[ (stat STDERR)[0, 1] ]}" && (stat STDOUT)[1];
  for my $to (\*STDOUT, $together ? () : \*STDERR) {
    my $from = connection(fileno $to);
    $outputs{$from} = [$from, $to];
  }
  $control = connection($Wire::COPIED);
}

sub sources { map { $_->[0] } values %outputs }

sub copy_outputs {
  for my $from (grep { $outputs{$_} } @_) { Wire::copy_some(@{ $outputs{$from} }) or delete $outputs{$from} }
  return scalar @_;
}

sub wait_for_status {
  my @ready;
  copy_outputs(@ready = Wire::readable(0.5, $control, sources())) until grep { $_ == $control } @ready;
  my $status = Wire::read_exactly($control, 4) // fail('it was stopped while the command ran');
  # What the command wrote is in the sockets by now. Whatever it left in the background may write for ever.
  for (1 .. 64) { copy_outputs(Wire::readable(0, sources())) or last }
  if (%outputs && !(fork // 1)) {
    copy_outputs(Wire::readable(undef, sources())) while %outputs;
    exit;
  }
  return unpack 'N', $status;
}

sub end_as {
  my ($status) = @_;
  my $signal = $status & 127 or exit $status >> 8;
  $SIG{$_} = 'DEFAULT' for @FORWARDED;
  # Dying of a crash's signal would dump the core of this process.
  kill $signal, $$ if grep { $signal == $_ } 1, 2, 9, 13, 14, 15;
  exit 128 + $signal;
}
